"""Where places come from."""
