"""Building and starting jobs. Only this folder knows a scheduler, a launcher or ReFrame."""
