# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Figure 1
#
# Weak scaling: a panel for each load, with the total and the five phases against ranks.

# %%
from tidesort.paper.notebook import load_study, show
from tidesort.report.plots.bluewaters import comparable_series, figure1

study = load_study()
show(figure1(study.blue_waters))

# %% [markdown]
# With `TIDESORT_RESULTS` set to a results folder, each of your backends follows above Blue Waters.

# %%
for series in comparable_series(study.own_points):
    show(figure1(study.blue_waters, series))
