"""PyTorch recipes that make the built-in networks. Not installed."""
