"""Training the ranker that orders Standardize's candidates."""
