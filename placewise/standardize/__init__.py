"""Standardize: a location phrase to ranked place ids."""
