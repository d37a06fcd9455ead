"""SpeechDat II: the phonetically rich sentences of its fixed and mobile databases, and its lexicons."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from pylid.corpora.clips import Clip
from pylid.corpora.layouts import (
    Item,
    Wanted,
    children,
    find_folders,
    language_label,
    malformed,
    numbered_lines,
)
from pylid.corpora.sampa import to_ipa
from pylid.corpora.selection import split_by_name
from pylid.files import write_lines
from pylid.io.audio import Source
from pylid.progress import log, progress

EXPECTED = "SpeechDat's BLOCKnn/SESnnnn/A1nnnnS1.DEA"
SENTENCE = re.compile(r"(?P<database>[a-z]\d)(?P<session>\d{4})s\d\.(?P<language>[a-z]{2})a")
NETWORKS = {"a": "fixed", "b": "mobile"}
ENCODINGS = {"el": "iso8859-7"} | dict.fromkeys(["cs", "hu", "pl", "sk", "sl"], "iso8859-2")
BYTES_A_SECOND = 8000


def read(folder: Path, wanted: Wanted) -> Iterator[Item]:
    discs = _discs(folder)
    listed = _session_lists(discs)
    sessions = [session for disc in discs for session in _sessions(disc)]
    for session in progress(sessions, "sessions", len(sessions)):
        files = children(session)
        for name in filter(None, map(SENTENCE.fullmatch, files)):
            if language_label(name["language"]) in wanted:
                yield _item(name, files, listed.get(f"{name['database']}tst{name['language']}.ses"))


def _discs(folder: Path) -> list[Path]:
    return find_folders(
        folder, lambda names: any(re.fullmatch(r"block\d+", name) for name in names), EXPECTED
    )


def _inside(folder: Path, pattern: str) -> list[Path]:
    return [path for name, path in children(folder).items() if re.fullmatch(pattern, name)]


def _sessions(disc: Path) -> Iterator[Path]:
    return (session for block in _inside(disc, r"block\d+") for session in _inside(block, r"ses\d+"))


def _session_lists(discs: Iterable[Path]) -> dict[str, set[str]]:
    """The session numbers in each INDEX/*.SES, by its lower-case name."""
    listed: dict[str, set[str]] = defaultdict(set)
    for index in (index for disc in discs for index in _inside(disc, "index")):
        for path in _inside(index, r".*\.ses"):
            listed[path.name.lower()].update(re.findall(r"\d{4}", path.read_text(encoding="latin-1")))
    return listed


def _item(name: re.Match[str], files: dict[str, Path], test_sessions: set[str] | None) -> Item:
    database, session, language = name.groups()
    audio = files[name[0]]
    label_file = files.get(name[0][:-1] + "o")  # A10001S1.DEO describes A10001S1.DEA
    label = read_label(label_file, _encoding(language)) if label_file else {}
    # A speaker may call more than once.
    speaker = f"{language}-{database}-{label.get('SCD') or session}"
    if test_sessions is None:
        split = ""
    elif session in test_sessions:
        split = "test"
    else:  # the corpus has no dev set; Timoshenko's too is a tenth of the training data
        split = "dev" if split_by_name(speaker) == "dev" else "train"
    text = spoken_words(label.get("LBO", ""))
    origin = NETWORKS.get(database[0], "speechdat")
    clip = Clip(Source(str(audio)), language_label(language), speaker, split, text, origin)
    return Item(clip, audio.stat().st_size / BYTES_A_SECOND)


def _encoding(language: str) -> str:
    return ENCODINGS.get(language, "iso8859-1")


def read_label(path: Path, encoding: str) -> dict[str, str]:
    """A SAM label file's fields. An EXT line continues the line before it."""
    fields: dict[str, str] = {}
    last = ""
    for _, line in numbered_lines(path, encoding):
        name, _, value = line.partition(":")
        if name == "EXT" and last:
            fields[last] += " " + value.strip()
        else:
            fields[name] = value.strip()
            last = name
    return fields


def spoken_words(transcription: str) -> str:
    """The words of an LBO field; none if some are unintelligible or mispronounced (*), or cut off (~)."""
    text = "".join(transcription.split(",", 3)[3:])
    if re.search("[*~]", text):
        return ""
    without_noises = re.sub(r"\[\w+\]", " ", text)
    return " ".join(without_noises.lower().split())


def write_lexicons(items: Iterable[Item], target: Path) -> None:
    """Adds the lexicons of the items' discs to `target`/<language>.txt, which databases may share."""
    languages = {Path(item.clip.source.location).parents[2]: item.clip.language for item in items}
    lines: dict[str, set[str]] = {language: set() for language in languages.values()}
    for disc, language in languages.items():
        for table in _inside(disc, "table"):
            for path in _inside(table, r"lexicon\.tbl"):
                lines[language].update(read_lexicon(path, language))
    for language, lexicon in sorted(lines.items()):
        if lexicon:
            _add_lines(target / f"{language}.txt", lexicon)
        else:
            log(f"Found no TABLE/LEXICON.TBL for {language}, so it has no lexicon")


def _add_lines(path: Path, lines: set[str]) -> None:
    if path.exists():
        lines = lines | {line for _, line in numbered_lines(path)}
    path.parent.mkdir(parents=True, exist_ok=True)
    write_lines(path, sorted(lines))
    log(f"Wrote {len(lines)} pronunciations: {path}")


def read_lexicon(path: Path, language: str) -> Iterator[str]:
    """A line in Kaldi's style for each pronunciation."""
    lines = numbered_lines(path, _encoding(language))
    next(lines, None)  # the header
    for place, line in lines:
        word, *cells = line.split("\t")
        if len(cells) < 2 or not word.strip():
            raise malformed(place, "a word, its frequency and its pronunciations, separated by tabs")
        for phones in filter(None, (to_ipa(cell, language) for cell in cells[1:])):
            yield " ".join(["_".join(word.lower().split()), *phones])
