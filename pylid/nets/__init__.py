"""Neural networks, on one set of layers."""
