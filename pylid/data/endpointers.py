"""The end-pointers that users choose among."""

from pylid.data import store
from pylid.data.builtin import DETECTOR
from pylid.errors import PylidError
from pylid.frontend.detector import SpeechDetector
from pylid.frontend.endpoint import EnergyEndpointer
from pylid.frontend.frontend import Endpointer

KINDS = "learnt", "level"


def built_in_endpointer(kind: str = KINDS[0]) -> Endpointer:
    return EnergyEndpointer() if kind == "level" else store.load(DETECTOR, SpeechDetector)


def load_endpointer(path: str) -> Endpointer:
    """A stored end-pointer, or one made of a model's phone recogniser."""
    value = store.load(path, object)
    if isinstance(value, Endpointer):
        return value
    from pylid.data.phonefiles import load_recognisers
    from pylid.frontend.phone_endpoint import PhoneEndpointer

    model = load_recognisers(path)
    if not model.multilingual.spells:
        raise PylidError(
            f"{path}: its units were learnt without text, so none is known to be silence; "
            "give a recogniser from a corpus with text"
        )
    return PhoneEndpointer(model.multilingual, model.front_end)
