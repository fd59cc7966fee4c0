"""A job's output becomes records."""
