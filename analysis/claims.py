# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # The paper's claims
#
# Each quantitative claim, with the value that the data gives, and a verdict. The histograms come
# from real runs of the `paper` backend, which `make message-sizes` repeats.

# %%
from tidesort.paper.notebook import load_study, show
from tidesort.paper.sections.reproduction import verdicts

show(verdicts(load_study()))
