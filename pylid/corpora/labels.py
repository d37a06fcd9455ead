"""What users write for languages, speakers and splits, as tokens that Kaldi's files can hold."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from pylid.answers import NO_SPEECH, UNKNOWN
from pylid.errors import PylidError

UNKNOWN_SET = (
    "dev.unknown"  # the clips labelled `unknown`, other than a test set's. No test set's name has a dot
)
UNLABELLED_SET = "train.unlabelled"
MODEL_LABELLED = "model-labelled"  # the source of a clip whose language is the model's answer
MAX_LABEL_BYTES = 100
SPLITS = ("train", "dev", "test")
SPLIT_NAMES = {
    **dict.fromkeys(["train", "training", "trn"], "train"),
    **dict.fromkeys(["dev", "devel", "development", "devtest", "val", "valid", "validation"], "dev"),
    **dict.fromkeys(["test", "testing", "tst", "eval", "evaluation", "evltest"], "test"),
}
UNSAFE = re.compile(r"[^-.0-9A-Za-z\x80-\U0010ffff]+")


def token(text: str) -> str:
    """One word that is safe as a file's name, in a shell and in a comma-separated option."""
    text = unicodedata.normalize("NFKC", text)
    if not text.isprintable():
        text = "".join(letter if letter.isprintable() else " " for letter in text)
    return UNSAFE.sub("_", text).lstrip("-._").rstrip("._")


def fold(text: str) -> str:
    """The same for names that differ only in case or spaces."""
    return re.sub(r"[\s_\u200b-\u200f\ufeff]+", "", unicodedata.normalize("NFKC", text).casefold())


@lru_cache(maxsize=1024)
def check_label(label: str) -> None:
    """Raise ValueError for what cannot name a language."""
    word = token(label)
    if not word:
        raise ValueError("the language is missing; give every clip one")
    if word.casefold() == NO_SPEECH:
        raise ValueError(f"{label!r} is an answer of `pylid identify`, not a language; rename or remove it")
    if len(word.encode()) > MAX_LABEL_BYTES:
        raise ValueError(f"the language {label[:30]!r}... has over {MAX_LABEL_BYTES} bytes; shorten it")


def spell_labels(labels: Iterable[str], known: Iterable[str] = ()) -> dict[str, str]:
    """The language of each label: spelled as in `known`, or else as the corpus most often spells it."""
    counts = Counter(labels)
    votes: Counter[str] = Counter()
    first_label: dict[str, str] = {}
    for label in sorted(counts):
        other = first_label.setdefault(fold(token(label)), label)
        if fold(other) != fold(label):
            raise PylidError(f"the labels {other!r} and {label!r} differ only in punctuation; rename one")
        votes[token(label)] += counts[label]
    by_votes = sorted(votes, key=lambda word: (votes[word], word))
    spelling = {fold(word): word for word in [*by_votes, *known, UNKNOWN]}
    return {label: spelling[fold(token(label))] for label in counts}
