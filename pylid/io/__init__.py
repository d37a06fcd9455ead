"""Audio, archives, data directories and model files."""
