"""Files that hold pylid's own types."""
