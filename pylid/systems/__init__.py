"""One module a kind of system: features in, one score a language out."""
