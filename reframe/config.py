"""ReFrame's configuration for the site that TIDESORT_SITE names, by default this machine."""

import os

from tidesort.harness.launch.reframe_process import configuration
from tidesort.harness.launch.reframe_sites import in_the_users_folder
from tidesort.harness.preparation import load_site

with in_the_users_folder():
    site_configuration = configuration(load_site(os.environ.get("TIDESORT_SITE", "local")))
