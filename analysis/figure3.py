# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Figure 3
#
# BlueTides, before and after it changed from a merge sort to MP-sort.

# %%
from tidesort.paper.notebook import load_study, show
from tidesort.report.plots.bluetides import figure3
from tidesort.report.sections import performance

study = load_study()
show(figure3(study.bluetides))

# %% [markdown]
# The same comparison, measured again at a small scale by `tidesort run bluetides`.

# %%
show(performance.bluetides(study.points("bluetides")))
