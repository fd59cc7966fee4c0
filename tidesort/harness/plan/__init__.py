"""A sweep and a site become jobs, with estimates and a budget. Nothing here starts a process."""
