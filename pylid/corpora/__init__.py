"""Readers of corpus layouts, and the demo corpus."""
