"""Backfill: a copy of a table, with the places that one of its columns names."""
