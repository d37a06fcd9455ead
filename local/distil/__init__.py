"""What local/make_network.sh runs: it trains the built-in network and the speech detector."""
