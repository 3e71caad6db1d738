"""What the gateway's and the indexer's gRPC servers share."""
