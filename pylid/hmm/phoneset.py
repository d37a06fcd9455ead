"""Phone sets, and transcripts as numbers in them."""

import functools
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from pylid.hmm.recogniser import MAX_PHONES, RARE, SILENCE

COMMON_PHONES = 64
FEWEST_EXAMPLES = 20


@functools.cache
def base_letters(phone: str) -> tuple[str, ...]:
    """What languages share: IPA letters, without length, nasality or other marks, and one at a time."""
    if phone == SILENCE:
        return (phone,)
    letters = [unicodedata.normalize("NFD", each)[0] if each != "ç" else each for each in phone]
    return tuple(dict.fromkeys(each for each in letters if unicodedata.category(each) in ("Ll", "Lu", "Lo")))


def choose_phones(transcripts: Iterable[Sequence[str]], common: bool) -> tuple[str, ...]:
    """One language's phones as they are written, or a set of base letters for several languages."""
    counts = Counter(
        unit
        for each in transcripts
        for phone in each
        for unit in (base_letters(phone) if common else (phone,))
    )
    del counts[SILENCE], counts[RARE]
    ranked = sorted(counts, key=lambda phone: (-counts[phone], phone))[
        : (COMMON_PHONES if common else MAX_PHONES) - 2
    ]
    return SILENCE, RARE, *sorted(phone for phone in ranked if counts[phone] >= FEWEST_EXAMPLES)


def number_phones(transcript: Sequence[str], phones: Sequence[str]) -> np.ndarray:
    """A phone outside the set is spelt with its base letters."""
    numbers = {phone: number for number, phone in enumerate(phones)}
    units = (
        unit
        for phone in transcript
        for unit in ((phone,) if phone in numbers else base_letters(phone) or (RARE,))
    )
    spelt = np.array([0, *(numbers.get(unit, numbers[RARE]) for unit in units)], np.int32)
    return spelt[np.r_[True, (spelt[1:] > 0) | (spelt[:-1] > 0)]]
