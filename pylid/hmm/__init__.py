"""Ergodic and phone HMMs, n-grams and MLLR."""
