"""Generated from proto/placewise/v1 by `make stubs`."""
