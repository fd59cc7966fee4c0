"""ReFrame's configuration for the site that TIDESORT_SITE names, by default this machine."""

import os

from reframe.utility.osext import change_dir

from tidesort.harness.launch.reframe_process import configuration
from tidesort.harness.preparation import load_site

# ReFrame loads this file from its own folder, and a relative path is from the user's.
with change_dir(os.environ.get("PWD", ".")):
    site_configuration = configuration(load_site(os.environ.get("TIDESORT_SITE", "local")))
