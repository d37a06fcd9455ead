"""SAMPA to IPA, so that the lexicons of different languages share one phone set."""

import re

# Lower-case letters stand for themselves, except that the IPA has its own g.
SYMBOLS = str.maketrans(
    "A{6QE@3IO29&U}VY18MBCDGLJNRSTHZ?KWXPg:~=",
    "ɑæɐɒɛəɜɪɔøœɶʊʉʌʏɨɵɯβçðɣʎɲŋʁʃθɥʒʔɬʍχʋɡː\u0303\u0329",
)
# Where a language's SAMPA departs from that, by whole phone.
DEPARTURES = {
    "en": {"r": "ɹ", "e": "ɛ"},
    "es": {"r": "ɾ", "rr": "r", "jj": "ʝ"},
    "nl": {"w": "ʋ"},
    "pl": {"I": "ɨ", "s'": "ɕ", "z'": "ʑ", "ts'": "tɕ", "dz'": "dʑ", "n'": "ɲ"},
}
NOT_A_SOUND = re.compile(r"""^'+|["%.$#+_-]""")  # stress, boundaries and ties


def to_ipa(pronunciation: str, language: str) -> list[str]:
    """The phones of a pronunciation with spaces between them. An unknown symbol stays as it is."""
    phones = filter(None, (NOT_A_SOUND.sub("", phone) for phone in pronunciation.split()))
    return [DEPARTURES.get(language, {}).get(phone) or phone.translate(SYMBOLS) for phone in phones]
