"""A trainable spoken language identifier."""

__version__ = "0.1.0"
