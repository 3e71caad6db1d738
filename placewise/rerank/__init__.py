"""Rerank: order local-search candidates by meaning, distance, rating and review count (H2CE)."""
