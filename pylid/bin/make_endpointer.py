"""Write the end-pointer that stage 1 applies and the final model keeps.

Example:
  pylid make-endpointer --recogniser=old/exp/seed/final.mdl exp/vad/final.mdl
"""

from argparse import Namespace

from pylid.data import store
from pylid.errors import PylidError
from pylid.frontend.endpoint import EnergyEndpointer
from pylid.options import Parser
from pylid.progress import log


def add_arguments(parser: Parser) -> None:
    parser.option("--recogniser", "", "let an earlier run's phone recogniser decide", metavar="MODEL")
    parser.add_argument("endpointer", metavar="ENDPOINTER")


def run(args: Namespace) -> None:
    if not args.recogniser:
        store.save(args.endpointer, EnergyEndpointer())
        log("end-pointing by level and change of spectrum")
        return
    from pylid.data.phonefiles import load_recognisers
    from pylid.frontend.phone_endpoint import PhoneEndpointer

    model = load_recognisers(args.recogniser)
    if not model.multilingual.spells:
        raise PylidError(
            f"{args.recogniser}: its units were learnt without text, so none is known to be silence; "
            "give a recogniser from a corpus with text"
        )
    store.save(args.endpointer, PhoneEndpointer(model.multilingual, model.front_end))
    log(f"end-pointing by a recogniser of {len(model.multilingual.phones)} phones")
