"""The `placewise` command and embedded mode."""
