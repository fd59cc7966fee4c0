# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Many ranks, simulated
#
# Messages, extra memory and simulated time against ranks, and the simulation's error by phase
# against the published runs.

# %%
from tidesort.paper.notebook import load_study, show
from tidesort.report.sections import performance

study = load_study()
show(performance.simulated(study.points("simulated"), study.blue_waters))
