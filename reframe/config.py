"""ReFrame's configuration for the site that TIDESORT_SITE names, by default this machine."""

import os

from tidesort.harness.sessions import configuration
from tidesort.harness.sites import load_site

site_configuration = configuration(load_site(os.environ.get("TIDESORT_SITE", "local")))
