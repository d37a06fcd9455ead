"""Our Kaldi-named programs beside the real ones, on real speech."""

import re
import subprocess
import sys

import numpy as np
import pytest

from pylid import cli
from pylid.data.kaldi_gmm import read_accs, read_gmm, write_gmm
from pylid.io.audio import Source, read_audio, write_audio
from pylid.io.tables import read_entries
from tests.toy import ROOT

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
def work(shared, kaldi, tmp_path_factory):
    folder = tmp_path_factory.mktemp("kaldi")
    for rate in (8000, 16000):
        lines = []
        for number, path in enumerate(sorted((shared / "speech/voxlingua107/de").iterdir())[:12]):
            write_audio(folder / f"{rate}-{number}.wav", read_audio(Source(str(path)), rate), rate)
            lines.append(
                f"clip{number:02} " + ("{}", "cat {} |")[number % 2].format(folder / f"{rate}-{number}.wav")
            )
        (folder / f"{rate}.scp").write_text("\n".join(lines) + "\n")
    for line in (
        "compute-mfcc-feats --dither=0 --sample-frequency=8000 --subtract-mean=true scp:8000.scp ark:mfcc.ark",
        "add-deltas-sdc --truncate=7 ark:mfcc.ark ark,scp:sdc.ark,sdc.scp",
        "gmm-global-init-from-feats --num-gauss=50 --num-iters=4 ark:sdc.ark 0.gmm",
    ):
        subprocess.run(f"{kaldi}/{line}", shell=True, check=True, cwd=folder, capture_output=True)
    return folder


@pytest.fixture
def both(work, kaldi, pylid):
    """Runs one command line with each toolkit. `@` in it becomes `ours` or `theirs`."""

    def run(line):
        pylid(*line.replace("@", "ours").split(), cwd=work)
        program, *arguments = line.replace("@", "theirs").split()
        subprocess.run([kaldi / program, *arguments], check=True, cwd=work, capture_output=True)

    return run


def largest_difference(work):
    ours, theirs = (dict(read_entries(f"ark:{work}/{name}.ark")) for name in ("ours", "theirs"))
    assert {key: each.shape for key, each in ours.items()} == {
        key: each.shape for key, each in theirs.items()
    }
    return max(abs(ours[key] - theirs[key]).max() for key in ours)


@pytest.mark.parametrize(
    "options",
    [
        "scp:16000.scp",
        "--sample-frequency=8000 scp:8000.scp",
        "--sample-frequency=8000 --use-energy=false --num-ceps=7 --snip-edges=false --vtln-warp=0.88 scp:8000.scp",
        "--vtln-warp=1.15 --window-type=hamming --low-freq=60 --high-freq=-200 --num-mel-bins=40 scp:16000.scp",
        "--frame-length=20 --frame-shift=7 --remove-dc-offset=false scp:16000.scp",
        "--cepstral-lifter=0 --energy-floor=1e6 scp:16000.scp",
        "--raw_energy=false --window-type=sine --htk-compat=true scp:16000.scp",
        "--htk-compat=true --use-energy=false --min-duration=9 scp:16000.scp",
    ],
)
def test_mfcc(both, work, options):
    both(f"compute-mfcc-feats --dither=0 {options} ark:@.ark")
    assert largest_difference(work) < 0.02


MAKE_MFCC = """
{extract} | compute-mfcc-feats --vtln-map=ark:spk2warp --utt2spk=ark:utt2spk --write-utt2dur=ark,t:@.dur --verbose=2 \\
  --config=mfcc.conf {audio} ark:- |
  copy-feats --compress=false --write-num-frames=ark,t:@.num ark:- ark,scp:@.ark,@.scp
"""


@pytest.mark.parametrize(
    ("extract", "audio"),
    [("true", "scp,p:8000.scp"), ("extract-segments scp,p:8000.scp segments ark:-", "ark:-")],
)
def test_the_command_lines_of_make_mfcc(work, kaldi, extract, audio):
    keys = [f"clip{number:02}" for number in range(12)]
    (work / "segments").write_text(
        "".join(f"{key} {key} 0.{n} {('2.5', '-1')[n % 2]}\n" for n, key in enumerate(keys))
    )
    (work / "utt2spk").write_text("".join(f"{key} s{key[-2]}\n" for key in keys))
    (work / "spk2warp").write_text("s0 0.9\ns1 1.1\n")
    (work / "mfcc.conf").write_text("--use-energy=false   # a comment\n--sample_frequency=8000\n--dither=0\n")
    for name, prefix in (("ours", f"{sys.executable} -m pylid "), ("theirs", f"{kaldi}/")):
        line = MAKE_MFCC.format(extract=extract, audio=audio).replace("@", name)
        line = re.sub("(?=extract-segments|compute-mfcc-feats|copy-feats)", prefix, line)
        subprocess.run(["bash", "-eo", "pipefail", "-c", line], check=True, cwd=work)
    assert largest_difference(work) < 0.02
    assert (work / "ours.num").read_text() == (work / "theirs.num").read_text()
    np.testing.assert_allclose(
        *(np.loadtxt(work / f"{name}.dur", usecols=1) for name in ("ours", "theirs")), 1e-5
    )


@pytest.mark.parametrize("method", range(1, 8))
def test_each_compression_method(both, work, method):
    both(f"copy-feats --compress=true --compression-method={method} ark:mfcc.ark ark:@.ark")
    assert (work / "ours.ark").stat().st_size == (work / "theirs.ark").stat().st_size
    ours, theirs = (
        np.vstack([each for _, each in read_entries(f"ark:{work}/{name}.ark")]) for name in ("ours", "theirs")
    )
    assert abs(ours - theirs).mean() < 0.01


@pytest.mark.parametrize("program", cli.GROUPS["With Kaldi's names and options"].split())
def test_each_of_kaldis_options_is_supported_or_listed_as_missing(program, kaldi, pylid):
    theirs = subprocess.run([kaldi / program, "--help"], capture_output=True, text=True).stderr
    names = {*re.findall(r"^  (--[\w-]+) +:", theirs, re.M)} - {"--help", "--verbose", "--print-args"}
    row = re.search(rf"^\| `{program}` .*", (ROOT / "docs/programs.md").read_text(), re.M)[0]
    ours = {*re.findall(r"^  (--[\w-]+)", pylid(program, "--help").stdout, re.M)}
    assert names - ours == {*re.findall(r"--[\w-]+", row.split("|")[-2])}


@pytest.mark.parametrize("options", ["--truncate=7", "--delta-window=2 --block-shift=2 --num-blocks=4"])
def test_sdc(both, work, options):
    both(f"add-deltas-sdc {options} ark:mfcc.ark ark:@.ark")
    assert largest_difference(work) < 1e-4


@pytest.mark.parametrize("options", ["ark:@.ark", "--average=true ark,t:@.txt"])
def test_likelihoods(both, work, options):
    *flags, target = options.split()
    both(f"gmm-global-get-frame-likes {' '.join(flags)} 0.gmm scp:sdc.scp {target}")
    if flags:
        np.testing.assert_allclose(
            *(np.loadtxt(work / f"{name}.txt", usecols=1) for name in ("ours", "theirs")), atol=1e-3
        )
    else:
        assert largest_difference(work) < 1e-3


@pytest.mark.parametrize("binary", ["true", "false"])
@pytest.mark.parametrize("options", ["", "--update-flags=vw --min-gaussian-occupancy=150 --min-variance=2"])
def test_an_em_step_with_each_reading_the_others_files(both, work, binary, options):
    both(f"gmm-global-acc-stats --binary={binary} 0.gmm ark:sdc.ark @.acc")
    ours, theirs = (read_accs(f"{work}/{name}.acc") for name in ("ours", "theirs"))
    np.testing.assert_allclose(ours.counts, theirs.counts, rtol=2e-3)
    both(f"gmm-global-sum-accs --binary={binary} @.sum ours.acc theirs.acc")
    both(f"gmm-global-est --binary={binary} {options} 0.gmm @.sum @.gmm")
    ours, theirs = (read_gmm(f"{work}/{name}.gmm") for name in ("ours", "theirs"))
    for name in ("weights", "means", "variances"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), rtol=1e-3, atol=1e-3)
    write_gmm(f"{work}/copy.gmm", theirs, binary == "true")
    both("gmm-global-get-frame-likes copy.gmm ark:sdc.ark ark:@.ark")
    assert largest_difference(work) < 1e-3


@pytest.mark.parametrize(
    "written", ["ark,scp:@.x,@.scp", "ark,t,scp:@.x,@.scp", "--compress=true ark,scp:@.x,@.scp"]
)
def test_each_reads_the_others_archives(both, work, written):
    *flags, target = written.split()
    both(f"copy-feats {' '.join(flags)} ark:mfcc.ark {target}")
    for source in ("scp:ours.scp", "scp:theirs.scp", "ark:ours.x", "ark:theirs.x"):
        both(f"copy-feats {source} ark:@.ark")
        assert largest_difference(work) < 1e-4


def test_kaldi_scores_the_recipes_features_with_its_gmms(both, work, pylid, trained):
    pylid("extract-gmms", trained / "exp/mmi/final.mdl", work)
    pylid("copy-feats", f"scp:{trained}/data/test/feats.scp", f"ark:{work}/test.ark")
    both("gmm-global-get-frame-likes en.gmm ark:test.ark ark:@.ark")
    scores = dict(read_entries(f"ark:{trained}/exp/mmi/scores/test/scores.ark"))
    for key, likes in read_entries(f"ark:{work}/theirs.ark"):
        assert likes.mean() == pytest.approx(scores[key][0, 1], abs=1e-3)
