"""Builds releases from sources of places."""
