"""What the demo's speakers say: common words, drawn at random, that take a given time to speak."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from types import ModuleType

import numpy as np

from pylid.errors import PylidError
from pylid.io import espeak

COMMONEST_WORDS = 4000
FEWEST_WORDS = 1000
FLATTENING = 0.7  # an exponent on word frequencies, so that a few short words do not fill the corpus
CLAUSE_MARKS = (",", ",", ".", "?")
CLAUSES_A_SECOND = 0.3
TIMED_SENTENCES, TIMED_SECONDS = 60, 5.0


@dataclass(frozen=True)
class Vocabulary:
    words: list[str]
    cumulative_shares: np.ndarray
    letters_a_second: float = 15.0  # in the default voice, spaces included

    def sentence(self, seconds: float, random: np.random.Generator) -> str:
        """Words that the default voice speaks in about `seconds`."""
        words: list[str] = []
        while True:
            word = self.words[np.searchsorted(self.cumulative_shares, random.random())]
            word_seconds = (len(word) + 1) / self.letters_a_second
            if words and word_seconds / 2 > seconds:
                return " ".join(words).rstrip("".join(CLAUSE_MARKS))
            # Pauses come by the second, not by the word, so all languages have as many.
            ends_clause = random.random() < CLAUSES_A_SECOND * word_seconds
            words.append(word + (str(random.choice(CLAUSE_MARKS)) if ends_clause else ""))
            seconds -= word_seconds


def _wordfreq() -> ModuleType:
    try:
        import wordfreq
    except ImportError:
        raise PylidError("the demo's text needs wordfreq; run: python -m pip install wordfreq") from None
    return wordfreq


def check_languages(languages: Sequence[str]) -> None:
    covered = set(espeak.voice_files()) & set(_wordfreq().available_languages("small"))
    if missing := [language for language in languages if language not in covered]:
        raise PylidError(
            f"espeak-ng and wordfreq do not both cover {', '.join(missing)}; "
            f"choose from {','.join(sorted(covered))}"
        )


def load_vocabulary(language: str) -> Vocabulary:
    frequencies = dict(islice(_wordfreq().get_frequency_dict(language, "small").items(), COMMONEST_WORDS))
    words = espeak.native_words(_in_main_script(list(frequencies)), language)
    if len(words) < FEWEST_WORDS:
        raise PylidError(f"espeak-ng reads only {len(words)} common words of {language}; leave it out")
    totals = np.cumsum([frequencies[word] ** FLATTENING for word in words])
    return _timed(Vocabulary(words, totals / totals[-1]), language)


def _in_main_script(words: list[str]) -> list[str]:
    """Digits, symbols and foreign scripts go: they are not spoken as they are written."""
    words = [word for word in words if all(unicodedata.category(letter)[0] in "LM" for letter in word)]
    is_latin = [unicodedata.name(word[0], "").startswith("LATIN") for word in words]
    usual = Counter(is_latin).most_common(1)[0][0]
    return [word for word, latin in zip(words, is_latin, strict=True) if latin == usual]


def _timed(vocabulary: Vocabulary, language: str) -> Vocabulary:
    """Measures the pace of the language's voice, so that a clip's length says nothing of its language."""
    random = np.random.default_rng(0)
    sentences = [vocabulary.sentence(TIMED_SECONDS, random) for _ in range(TIMED_SENTENCES)]
    text = " ".join(sentences)
    samples, rate = espeak.speak(text, language, espeak.Voice())
    letters = len(text) - sum(map(text.count, set(CLAUSE_MARKS)))
    return replace(vocabulary, letters_a_second=letters * rate / len(samples))
