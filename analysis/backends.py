# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Our backends, side by side
#
# The stored reference runs, or the results folder that `TIDESORT_RESULTS` names.

# %%
from tidesort.paper.notebook import load_study, show
from tidesort.report.sections import performance

study = load_study()
points = study.points("local")
show(performance.backends(points))

# %% [markdown]
# ## Where the time goes

# %%
show(performance.phases(points))

# %% [markdown]
# ## Weak scaling: a fixed load on each rank

# %%
show(performance.weak(points))

# %% [markdown]
# ## Strong scaling: a fixed total over more ranks

# %%
show(performance.strong(study.points("strong")))
