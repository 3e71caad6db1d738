"""Training the encoder that embeds phrases and names."""
