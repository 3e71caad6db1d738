"""Training the reranker: synthetic or judged lists in, a model folder out."""
