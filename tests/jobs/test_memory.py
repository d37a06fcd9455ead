import sys

import pytest

from pylid.jobs.memory import usable_memory

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's files")


@pytest.mark.parametrize(
    ("groups", "limits", "wanted"),
    [
        ("", {}, 8192),
        ("0::/", {"memory.max": 5000}, 5000),
        ("0::/job/step", {"job/step/memory.max": "max", "job/memory.max": 3000, "other/memory.max": 1}, 3000),
        ("5:cpu:/a\n4:memory:/docker/a:b\n0::/", {"memory/memory.limit_in_bytes": 4000}, 4000),
        ("4:memory:/a", {"memory/a/memory.limit_in_bytes": 9223372036854771712}, 8192),
    ],
)
def test_the_least_limit_counts(tmp_path, groups, limits, wanted):
    files = {f"sys/fs/cgroup/{name}": limit for name, limit in limits.items()}
    files |= {"proc/meminfo": "MemFree:  1 kB\nMemAvailable:   8 kB", "proc/self/cgroup": groups}
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    assert usable_memory(str(tmp_path)) == wanted


def test_as_many_tasks_start_as_fit(work):
    size = int(usable_memory() / 2.5)
    runner = work.start("--mem", size, "--max-jobs-run", 4, "JOB=1:4", "JOB.log", *work.STAY)
    assert runner.stderr.readline().endswith("is free; running 2 at a time\n")
    work.staying(1)
    work.staying(2)
    assert not (work / "3.log").exists()
