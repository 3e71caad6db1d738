"""Scoring against labelled files."""
