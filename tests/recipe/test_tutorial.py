import re
import shutil
import subprocess

import pytest

from tests.toy import QUICK, ROOT, results


@pytest.mark.full
def test_the_tutorials_commands_run(pylid, corpus, tmp_path):
    pylid("init", tmp_path)
    for row in corpus.read_text().splitlines()[1:]:
        name, language, speaker, _ = row.split("\t")
        (tmp_path / "audio" / language / speaker).mkdir(parents=True, exist_ok=True)
        shutil.copy(corpus.parent / name, tmp_path / "audio" / language / speaker)
    with (tmp_path / "conf/training.conf").open("a") as conf:
        conf.writelines(option[2:].replace("-", "_") + "\n" for option in QUICK)
    blocks = re.findall("```bash\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
    done = subprocess.run(["bash", "-ec", "".join(blocks)], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines()[-1].startswith("en 0.")
    assert results((tmp_path / "work/exp/results.tsv").read_text())["fusion", "test", "all"]["error"] < 20
    assert (tmp_path / "clip.png").exists()
