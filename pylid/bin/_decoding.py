"""The decoding options that identify, timeline, stream and evaluate share."""

from argparse import Namespace
from dataclasses import fields

import pylid
from pylid.identifier.decoder import AUTO, Decoder, DecodingOptions
from pylid.identifier.identification import UNKNOWN_PRIOR
from pylid.options import Parser, probability_or_auto, weights


def add_decoding_options(parser: Parser, cascade: bool = True) -> None:
    parser.option(
        "--system",
        "",
        "one of the model's systems; by default its fusion, or else the best on dev",
        metavar="NAME",
    )
    parser.option("--languages", None, "choose among these only", metavar="de,en")
    parser.option("--priors", None, "relative weights; others have 1", metavar="de=3,en=1", type=weights)
    parser.option("--unknown", False, "allow the answer `unknown`, for speech in none of the languages")
    text = f"the share of such speech that you expect, {UNKNOWN_PRIOR} by default; implies --unknown"
    parser.option("--unknown-prior", None, text, metavar="P", type=float)
    parser.set_defaults(cascade=None)
    if cascade:
        text = (
            f"let the quick systems answer when they are at least this sure; `{AUTO}` is as sure as dev chose"
        )
        parser.option("--cascade", None, text, metavar="P", type=probability_or_auto)
    parser.add_argument(
        "model", metavar="MODEL", help="a model's file, or a Whisper checkpoint's name or folder"
    )


def options_from(args: Namespace) -> DecodingOptions:
    return DecodingOptions(**{field.name: getattr(args, field.name) for field in fields(DecodingOptions)})


def decoder_from(args: Namespace) -> Decoder:
    return Decoder(pylid.load(args.model), options_from(args))
