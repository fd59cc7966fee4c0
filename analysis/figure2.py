# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Figure 2
#
# The same runs, with a panel for each rank count. The paper calls this strong scaling; it varies
# the load at fixed ranks. For a fixed total over more ranks, see `backends.py`.

# %%
from tidesort.paper.notebook import load_study, show
from tidesort.report.plots.bluewaters import comparable_series, figure2

study = load_study()
show(figure2(study.blue_waters))

# %% [markdown]
# With `TIDESORT_RESULTS` set to a results folder, each of your backends follows above Blue Waters.

# %%
for series in comparable_series(study.own_points):
    show(figure2(study.blue_waters, series))
