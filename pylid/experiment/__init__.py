"""A work directory's settings and stamps, and the recipe's files."""
