"""The one place that runs espeak-ng."""

import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from pylid.errors import PylidError

WAV_HEADER_BYTES = 44
SAMPLE_RATE_FIELD = slice(24, 28)
AMPLITUDE = 50  # half of espeak-ng's default, at which its louder variants reach full scale
NOT_PHONES = r"[ˈˌ\d.\"^?-]"  # stress, tones, and marks of espeak-ng's own that have no IPA
INSTALL_COMMANDS = {
    "apt-get": "sudo apt-get install espeak-ng",
    "dnf": "sudo dnf install espeak-ng",
    "pacman": "sudo pacman -S espeak-ng",
    "brew": "brew install espeak-ng",
}


@dataclass(frozen=True)
class Voice:
    """How a speaker sounds, in any language."""

    variant: str = "m1"
    pitch: int = 50
    words_per_minute: int = 175


def _install_command() -> str:
    usual = INSTALL_COMMANDS["brew" if sys.platform == "darwin" else "apt-get"]
    return next((command for tool, command in INSTALL_COMMANDS.items() if shutil.which(tool)), usual)


def _run(options: Sequence[str], text: str = "") -> bytes:
    """The text goes in by standard input, so that it can never be taken for an option."""
    try:
        done = subprocess.run(["espeak-ng", *options], input=text.encode(), capture_output=True)
    except FileNotFoundError:
        raise PylidError(f"espeak-ng is not installed; run: {_install_command()}") from None
    if done.returncode:
        cause = " ".join(done.stderr.decode(errors="replace").split()) or f"status {done.returncode}"
        raise PylidError(f"espeak-ng {' '.join(options)} failed: {cause}")
    return done.stdout


@cache
def voice_files() -> dict[str, str]:
    """The preferred voice by lower-case language code. Unlike an alias, a file takes a variant."""
    offers = []
    for line in _run(["--voices"]).decode().splitlines()[1:]:
        priority, language, _, _, file, *_ = line.split()
        for code, rank in [(language, priority), *re.findall(r"\((\S+) (\d+)\)", line)]:
            offers.append((int(rank), code.lower(), file))
    return {code: file for _, code, file in sorted(offers, reverse=True)}


def variants() -> set[str]:
    """The installed voice variants. espeak-ng ignores an unknown one without a word."""
    words = _run(["--voices=variant"]).decode().split()
    return {word.removeprefix("!v/") for word in words if word.startswith("!v/")}


@cache
def _deterministic_options() -> list[str]:
    """From 1.52 on, breath noise is seeded by the clock unless -D is given; 1.51 refuses -D."""
    return ["-D"] if b"\n-D" in _run(["--help"]) else []


def speak(text: str, language: str, voice: Voice) -> tuple[np.ndarray, int]:
    """Float samples and their rate. A process a text: espeak-ng carries state from one text to the next."""
    options = ["-v", f"{voice_files()[language]}+{voice.variant}", "-a", str(AMPLITUDE)]
    options += ["-p", str(voice.pitch), "-s", str(voice.words_per_minute), *_deterministic_options()]
    wav = _run([*options, "-z", "--stdin", "--stdout"], text)
    samples = np.frombuffer(wav[WAV_HEADER_BYTES:], "<i2").astype(np.float32) / 32768
    return samples, int.from_bytes(wav[SAMPLE_RATE_FIELD], "little")


def _readings(words: Sequence[str], language: str, *notation: str) -> list[str]:
    # Even when quiet it synthesises, so the fastest speech is the quickest way to the phones.
    options = ["-v", voice_files()[language], "-q", *notation, "-z", "-s", "449"]
    return _run(options, "".join(f"{word}\n" for word in words)).decode(errors="replace").splitlines()


def native_words(words: Sequence[str], language: str) -> list[str]:
    """The words that the voice reads by its own rules, with no switch such as `(en)` to another's."""
    readings = _readings(words, language, "-x")
    if len(readings) != len(words):
        raise PylidError(f"espeak-ng's voice for {language} does not read a word a line; leave it out")
    return [
        word for word, phones in zip(words, readings, strict=True) if phones.strip() and "(" not in phones
    ]


def voice_for(language: str) -> str | None:
    """The code in `voice_files` for a label such as de, en-GB or sv_SE, if espeak-ng is there and has one."""
    if not shutil.which("espeak-ng"):
        return None
    code = language.lower().replace("_", "-")
    return next((each for each in (code, code.partition("-")[0]) if each in voice_files()), None)


def pronounce(words: Sequence[str], language: str) -> dict[str, tuple[str, ...]]:
    """IPA phones without stress. Words that are read in another language, or in parts, are left out."""
    readings = _readings(words, language, "--ipa", "--sep=_")
    if len(readings) != len(words):  # some word became several clauses
        if len(words) < 2:
            return {}
        middle = len(words) // 2
        return pronounce(words[:middle], language) | pronounce(words[middle:], language)
    pronunciations = {}
    for word, reading in zip(words, readings, strict=True):
        phones = re.sub(NOT_PHONES, "", reading).replace("_", " ").split()
        if phones and "(" not in reading:
            pronunciations[word] = tuple(phones)
    return pronunciations
