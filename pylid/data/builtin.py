"""The weights that ship in the package. local/make_network.sh makes them, and a trained model holds its own copy."""

from pathlib import Path

NETWORK = Path(__file__).with_name("weights") / "network.mdl"
DETECTOR = NETWORK.with_name("detector.mdl")
