"""What a model says when it names no language."""

NO_SPEECH, UNKNOWN = "none", "unknown"
