"""What local/make_background.sh runs: it fits the tables of other languages that ship for an encoder."""
