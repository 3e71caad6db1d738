"""Platform mode on one machine, on loopback and without Docker."""
