# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Table 1
#
# The total time of each run that Feng et al. published, to their four significant digits.

# %%
from tidesort.paper.notebook import load_study, show
from tidesort.paper.sections.model import table1_and_ours
from tidesort.report.sections.performance import beside_blue_waters
from tidesort.report.tables.timings import table1

study = load_study()
show(table1(study.blue_waters))

# %% [markdown]
# The same 21 points beside tidesort, which is simulated where that fits one computer, and modelled
# elsewhere.

# %%
show(table1_and_ours(study))

# %% [markdown]
# With `TIDESORT_RESULTS` set to a results folder, your first sorts follow beside them.

# %%
if study.results:
    show(beside_blue_waters(study.own_points, study.blue_waters))
