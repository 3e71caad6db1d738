"""Synthetic lists: invented places and queries, graded by a stated rule. The shipped model learns from these."""
