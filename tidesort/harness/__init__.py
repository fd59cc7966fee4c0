"""From a sweep and a site to records. Internal: its surface is the command line and the files."""
