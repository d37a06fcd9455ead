"""From raw scores to probabilities and error rates."""
