"""The rates that every layer counts in."""

RATE, WIDE_RATE = 8000, 16000  # Hz: the telephone band, and what Whisper can use
FRAMES_PER_SECOND = 100
