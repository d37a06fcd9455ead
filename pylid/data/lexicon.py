"""From text to phones, by a corpus's lexicon and by espeak-ng."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path

from pylid.errors import PylidError
from pylid.hmm.recogniser import SILENCE
from pylid.io import espeak

Lexicon = Mapping[str, tuple[str, ...]]
MARKERS = re.compile(r"\[[^\[\]]*\]|<[^<>]*>")  # noises, such as [spk] and <laugh>
JOINERS = "'-_\u200c"  # belong to a word when inside it
LONGEST_WORD = 100


def words_of(text: str) -> list[str]:
    """In lower case, without punctuation or markers."""
    text = unicodedata.normalize("NFC", MARKERS.sub(" ", text))
    text = text.replace("İ", "i").replace("\u2019", "'").lower()
    kept = "".join(
        each if unicodedata.category(each)[0] in "LMN" or each in JOINERS else " " for each in text
    )
    return [word for token in kept.split() if (word := token.strip(JOINERS))]


def read_lexicon(path: Path) -> Lexicon:
    """A word and its phones a line, as in Kaldi. A word's first pronunciation is the one used."""
    lexicon: dict[str, tuple[str, ...]] = {}
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise PylidError(f"{path}: is not UTF-8; convert it with iconv") from None
    for number, fields in enumerate(map(str.split, lines), 1):
        if not fields:
            continue
        if len(fields) == 1:
            raise PylidError(f"{path}, line {number}: has no phones; write a word, then its phones")
        words = words_of(fields[0])
        phones = tuple(each for each in fields[1:] if each != SILENCE)
        if len(words) == 1 and phones:
            lexicon.setdefault(words[0], phones)
    return lexicon


def espeak_lexicon(words: Iterable[str], language: str) -> Lexicon:
    """Empty for a language with no voice."""
    wanted = sorted({word for word in words if len(word) <= LONGEST_WORD})
    voice = espeak.voice_for(language) if wanted else None
    return espeak.pronounce(wanted, voice) if voice else {}


def transcribe(sentences: Mapping[str, list[str]], lexicon: Lexicon) -> dict[str, list[str]]:
    """The phones of each sentence whose words are all known, with a silence wherever a pause may fall."""
    return {
        key: [SILENCE, *(phone for word in words for phone in (*lexicon[word], SILENCE))]
        for key, words in sentences.items()
        if words and all(word in lexicon for word in words)
    }
