"""Placewise: location phrases to place ids, and local-search reranking."""
