"""The release format: an immutable folder of memory-mapped tables with the models that belong to them."""
