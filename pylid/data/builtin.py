"""What ships in the package. local/make_network.sh makes the weights, and a trained model holds its own copy."""

from pathlib import Path

NETWORK = Path(__file__).with_name("weights") / "network.mdl"
DETECTOR = NETWORK.with_name("detector.mdl")
BACKGROUNDS = NETWORK.with_name("backgrounds")  # from local/make_background.sh
PROBES = Path(__file__).with_name("probes")  # synthetic speech, from local/make_probes.sh
