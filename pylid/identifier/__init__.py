"""The trained model, and the ways to use it: clips, timelines and live audio."""
