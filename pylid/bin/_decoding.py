"""The decoding options that identify, timeline, stream and evaluate share."""

from argparse import ArgumentTypeError, Namespace
from dataclasses import fields

import numpy as np

import pylid
from pylid.frontend.speech import Speech, select_speech
from pylid.identifier.decoder import AUTO, Decoder, DecodingOptions
from pylid.identifier.identification import UNKNOWN_PRIOR
from pylid.identifier.parts import ModelParts
from pylid.options import Parser, assignment, bounded


def _priors(text: str) -> dict[str, float]:
    try:
        return {name: float(weight) for name, weight in map(assignment, text.split(","))}
    except (ValueError, ArgumentTypeError):
        raise ArgumentTypeError(f"expected weights such as de=3,en=1, not {text!r}") from None


def _sureness(text: str) -> float | str:
    try:
        return AUTO if text.lower() == AUTO else bounded(float, 0, 1)(text)
    except (ValueError, ArgumentTypeError):
        raise ArgumentTypeError(f"expected `{AUTO}` or a probability from 0 to 1, not {text!r}") from None


def add_decoding_options(parser: Parser, cascade: bool = True) -> None:
    parser.option(
        "--system",
        "",
        "one of the model's systems; by default its fusion, or else the best on dev",
        metavar="NAME",
    )
    parser.option("--languages", None, "choose among these only", metavar="de,en")
    parser.option("--priors", None, "relative weights; others have 1", metavar="de=3,en=1", type=_priors)
    parser.option("--unknown", False, "allow the answer `unknown`, for speech in none of the languages")
    text = f"the share of such speech that you expect, {UNKNOWN_PRIOR} by default; implies --unknown"
    parser.option("--unknown-prior", None, text, metavar="P", type=float)
    parser.set_defaults(cascade=None)
    if cascade:
        text = (
            f"let the quick systems answer when they are at least this sure; `{AUTO}` is as sure as dev chose"
        )
        parser.option("--cascade", None, text, metavar="P", type=_sureness)
    parser.add_argument(
        "model", metavar="MODEL", help="a model's file, or a Whisper checkpoint's name or folder"
    )


def any_speech(model: ModelParts) -> Speech:
    """Half a second of noise as speech, to make a model load its kernels and weights."""
    frontend, noise = model.frontend, np.sin(np.arange(8000, dtype=np.float32) ** 2) / 10
    voiced = np.ones_like(frontend.endpointer.detect(noise[:4000]))
    return select_speech(noise[:4000], voiced, noise if frontend.wide else None)


def options_from(args: Namespace) -> DecodingOptions:
    return DecodingOptions(**{field.name: getattr(args, field.name) for field in fields(DecodingOptions)})


def decoder_from(args: Namespace) -> Decoder:
    return Decoder(pylid.load(args.model), options_from(args))
