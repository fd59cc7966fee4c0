"""What renews the stored runs in `data/reference`."""
