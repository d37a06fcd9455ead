"""Long runs of `identify`: a file that is resumed, shares for a cluster, and flat memory."""

import json
import os
import subprocess
import sys
import tracemalloc

import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from pylid.corpora.reading import each_audio
from pylid.io import spool
from tests import toy
from tests.bin.test_workers import wait_for
from tests.signals import RATE

MODEL = toy.ROOT / "tests/released/format1.lid"


@pytest.fixture
def calls(tmp_path):
    (tmp_path / "calls").mkdir()
    for number in range(7):
        soundfile.write(
            tmp_path / f"calls/{number}.wav", toy.clip("de" if number % 2 else "en", number, 1), RATE
        )
    return tmp_path / "calls"


def test_a_killed_run_goes_on_and_reads_no_clip_twice(pylid, calls, tmp_path):
    gate = "until test -e open; do sleep 0.1; done; "
    lines = (f"k{n} echo {n} >>{tmp_path}/reads; {gate * (n == 4)}cat calls/{n}.wav |" for n in range(7))
    (tmp_path / "wav.scp").write_text("\n".join(lines).replace("/reads", "/re''ads"))
    arguments, reads = ["identify", "--nj=1", "--output=out.tsv", MODEL, "wav.scp"], tmp_path / "reads"
    with subprocess.Popen([sys.executable, "-m", "pylid", *arguments], cwd=tmp_path) as process:
        journal = tmp_path / "out.tsv.journal"
        wait_for(lambda: reads.exists() and "4" in reads.read_text() and journal.read_text().count("\n") == 5)
        assert "another run" in pylid(*arguments, cwd=tmp_path, fails=True).stderr
        process.kill()
    assert not (tmp_path / "out.tsv").exists()
    os.truncate(journal, journal.stat().st_size - 20)  # as if the kill had come in the middle of a line
    (tmp_path / "open").touch()
    pylid(*arguments, cwd=tmp_path)
    pylid(*arguments, cwd=tmp_path)
    assert reads.read_text().split() == [*"01234", *"3456"]
    assert (tmp_path / "out.tsv").read_text() == pylid("identify", MODEL, "wav.scp", cwd=tmp_path).stdout


def test_what_is_stale_or_failed_is_done_again(pylid, calls, tmp_path):
    output = tmp_path / "out.json"

    def again(*options, fails=False):
        arguments = "identify", "--format=json", *options, MODEL, calls
        note = pylid(*arguments, "--output", output, fails=fails).stderr
        assert output.read_text() == pylid(*arguments, fails=fails).stdout
        return note

    whole = (calls / "2.wav").read_bytes()
    (calls / "2.wav").write_bytes(whole[:5000])
    again(fails=True)
    row = json.loads(output.read_text().splitlines()[2])
    assert (list(row), row["file"], "truncated" in row["error"]) == (
        ["file", "error"],
        f"{calls}/2.wav",
        True,
    )
    for name in ("2.wav", "3.wav", "new.wav"):
        (calls / name).write_bytes(whole)
    assert "5 of 8 clips" in again()
    assert "before" not in again("--priors=de=9")


def test_a_file_that_is_not_ours_is_not_overwritten(pylid, calls):
    before = (calls / "0.wav").read_bytes()
    assert "exists" in pylid("identify", MODEL, "--output", *sorted(calls.iterdir()), fails=True).stderr
    assert (calls / "0.wav").read_bytes() == before


def test_a_result_is_not_replaced_by_another_jobs_or_by_less(pylid, calls, tmp_path):
    options = "--output", tmp_path / "out.tsv", MODEL
    pylid("identify", "--job=1/2", *options, calls)
    before = (tmp_path / "out.tsv").read_text()
    pylid("identify", "--job=2/2", *options, calls, fails=True)
    pylid("timeline", "--job=1/2", *options, calls, fails=True)
    pylid("identify", *options, tmp_path / "not mounted", fails=True)
    (tmp_path / "empty").mkdir()
    pylid("identify", *options, calls, tmp_path / "empty", fails=True)
    assert (tmp_path / "out.tsv").read_text() == before


@pytest.mark.parametrize("jobs", [3, 9])
def test_the_jobs_rows_join_to_the_whole(pylid, calls, jobs):
    shares = [
        pylid("identify", "--format=json", f"--job={job + 1}/{jobs}", MODEL, calls).stdout
        for job in range(jobs)
    ]
    assert "".join(shares) == pylid("identify", "--format=json", MODEL, calls).stdout
    assert max(share.count("\n") for share in shares) == -(-7 // jobs)


@pytest.mark.parametrize("kind", ["list.txt", "list.csv", "list.jsonl", "wav.scp", "segments", "folder"])
def test_listing_takes_no_more_memory_for_more_clips(kind, tmp_path, monkeypatch):
    monkeypatch.setattr(spool, "BATCH", 50)
    forms = {
        "list.txt": "{0}.wav",
        "list.csv": '"{0}.wav",s{0}',
        "list.jsonl": '{{"path": "{0}.wav"}}',
        "wav.scp": "k{0} {0}.wav",
        "segments": "u{0} k{0} 0 1",
    }

    def peak(count):
        (folder := tmp_path / str(count)).mkdir()
        for name in {"folder": [], "segments": ["wav.scp", "segments"]}.get(kind, [kind]):
            lines = ["path,speaker"] * (name == "list.csv") + [forms[name].format(n) for n in range(count)]
            (folder / name).write_text("\n".join(lines))
        for number in range(count * (kind == "folder")):
            (folder / f"{number}.wav").touch()
        tracemalloc.start()
        assert (
            sum(1 for _ in each_audio(folder if kind in ("folder", "segments") else folder / kind)) == count
        )
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    small = peak(500)
    assert peak(5000) - small < 4500 * 20  # bytes a clip; holding one takes 300


@given(st.lists(st.text(st.characters(), max_size=3)), st.integers(0, 9))
def test_spools_and_disk_tables_behave_as_lists_and_dicts(items, cut):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(spool, "BATCH", 3)
        spooled, table = spool.Spool(items[:cut]), spool.DiskTable()
        spooled.extend(items[cut:])
        assert (list(spooled), len(spooled)) == (items, len(items))
    table.update({item: item[::-1] for item in items})
    assert list(table.items()) == [(item, item[::-1]) for item in dict.fromkeys(items)]
    assert list(table.sorted_keys()) == sorted(set(items))
