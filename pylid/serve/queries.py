"""The query parameters, which are the commands' options."""

from argparse import ArgumentTypeError
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from pylid.identifier.inputs import ENCODINGS
from pylid.identifier.stream import MAX_SPEECH_SECONDS, THRESHOLD
from pylid.io.annotations import DOCUMENTS
from pylid.options import channel_or_each, probability_or_auto, weights


def _as_on_the_command_line(parse: Callable[[str], Any]) -> AfterValidator:
    def convert(text: str | None) -> Any:
        try:
            return None if text is None else parse(text)
        except ArgumentTypeError as error:
            raise ValueError(str(error)) from None

    return AfterValidator(convert)


class Decoding(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    system: str | None = Field(None, description="One of the model's systems; by default its fusion.")
    languages: str | None = Field(None, description="Choose among these only, such as `de,en`.")
    priors: Annotated[str | None, _as_on_the_command_line(weights)] = Field(
        None, description="Relative weights, such as `de=3,en=1`; other languages have 1."
    )
    unknown: bool | None = Field(None, description="Allow the answer `unknown`.")
    unknown_prior: float | None = Field(None, description="The share of such speech; implies `unknown`.")


class Cascading(Decoding):
    cascade: Annotated[str | None, _as_on_the_command_line(probability_or_auto)] = Field(
        None, description="Let the quick systems answer when they are this sure: `auto` or a probability."
    )


class Upload(Decoding):
    channel: Annotated[str | None, _as_on_the_command_line(channel_or_each)] = Field(
        None, description="A side of a call, from 0, or `each`; by default they are mixed."
    )
    filename: str = Field(
        "-",
        max_length=1000,
        description="A name for the audio, which is never opened. Audio with no header needs its ending: `a.ulaw`.",
    )


class IdentifyQuery(Upload, Cascading):
    format: Literal["json"] = "json"
    top: int = Field(
        1, ge=1, description="Changes nothing, as in the command's JSON, which has every language."
    )


class TimelineQuery(Upload):
    format: Annotated[Literal["json", *DOCUMENTS], BeforeValidator(str.lower)] = "json"  # type: ignore[valid-type]
    totals: Literal["file", "all"] | None = Field(
        None, description="Each language's seconds, in place of the spans."
    )
    switch_penalty: float | None = Field(None, ge=0, description="In nats; by default it is estimated.")


class StreamQuery(Cascading):
    sample_rate: int = 8000
    encoding: Literal[*ENCODINGS] = "s16"  # type: ignore[valid-type]
    channels: int = 1
    channel: int | None = None
    threshold: float = THRESHOLD
    min_speech: float | None = None
    max_speech: float = MAX_SPEECH_SECONDS
    follow: bool = False
    interim: bool = False
    format: Literal["json"] = "json"


def describe_faults(faults: Iterable[Mapping[str, Any]]) -> str:
    """Pydantic's, in one line."""
    return "; ".join(
        f"there is no parameter {str(fault['loc'][-1])[:60]!r}; /docs lists them"
        if fault["type"] == "extra_forbidden"
        else f"{fault['loc'][-1]}: {fault['msg'].removeprefix('Value error, ')[:200]}"
        for fault in faults
    )
