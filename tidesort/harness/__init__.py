"""From a sweep and a site to records. Its interface is the command line and the files."""
