"""Words from the attention of a network that translates."""
