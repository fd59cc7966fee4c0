"""Running the driver on a machine that SimGrid simulates."""
