# ---
# jupyter:
#   jupytext:
#     text_representation:
#       extension: .py
#       format_name: percent
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Table 1
#
# The total time of each run that Feng et al. published, to their four significant digits.

# %%
from tidesort.analysis.tables import table1
from tidesort.publish.notebook import load_study, show
from tidesort.sections.reproduction import beside_blue_waters

study = load_study()
show(table1(study.blue_waters))

# %% [markdown]
# With `TIDESORT_RESULTS` set to a results folder, your first sorts follow beside them.

# %%
if study.results:
    show(beside_blue_waters(study.own_points, study.blue_waters))
