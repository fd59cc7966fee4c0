# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Why it takes that long
#
# The model and its errors, slow links and unequal nodes, timelines, and the network's probes.

# %%
from tidesort.paper.notebook import load_study, show
from tidesort.paper.sections import model
from tidesort.report.sections import network, traces

study = load_study()
show(model.table1_predicted(study))

# %%
show(model.across_groups(study))
show(model.unequal_nodes(study))

# %%
show(traces.traces(study.runs("traces")))

# %%
show(network.probes([record for run in study.runs("network") for record in run.records]))
