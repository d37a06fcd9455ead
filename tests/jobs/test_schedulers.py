import pytest
from hypothesis import given
from hypothesis import strategies as st

from pylid.jobs.schedulers import Phase, SchedulerError, parse_qstat, parse_squeue


def qstat(*jobs):
    row = "<job_list><JB_name>{}</JB_name><state>{}</state><tasks>{}</tasks></job_list>"
    return f"<job_info><queue_info>{''.join(row.format(*job) for job in jobs)}</queue_info></job_info>"


def test_qstat_gives_only_our_tasks():
    text = qstat(("ours", "r", 1), ("ours2", "r", 2), ("ours", "Eqw", 3), ("ours", "hqw", "4-6:2"))
    phases = {entry.member: entry.phase for entry in parse_qstat(text, "ours")}
    assert phases == {1: Phase.RUNNING, 3: Phase.STUCK, 4: Phase.WAITING, 6: Phase.WAITING}


def test_qstat_shows_a_dead_node():
    queue = "<Queue-List><name>a.q@n1</name><state>au</state>"
    text = qstat(("ours", "r", 1)).replace("<queue_info>", queue).replace("</queue_info>", "</Queue-List>")
    assert parse_qstat(text, "ours") == [(1, Phase.UNREACHABLE, "a.q@n1")]


@given(st.data())
def test_a_list_cut_short_is_never_taken_for_an_empty_queue(data):
    text = qstat(("ours", "r", 1))
    with pytest.raises(SchedulerError):
        parse_qstat(text[: data.draw(st.integers(0, len(text) - 1))], "ours")


@pytest.mark.parametrize(
    ("line", "phase"),
    [
        ("1|PENDING|a|Resources", Phase.WAITING),
        ("1|PENDING|a|QOSMaxJobsPerUserLimit", Phase.WAITING),
        ("1|PENDING|a|QOSMaxCpuPerJobLimit", Phase.BLOCKED),
        ("1|PENDING|a|launch failed requeued held", Phase.BLOCKED),
        ("1|PENDING|a,b|PartitionConfig", Phase.WAITING),
        ("1|COMPLETING|a|None", Phase.RUNNING),
        ("1|TIMEOUT|a|TimeLimit", Phase.ENDED),
        ("1|COMPLETED|a|None", Phase.SUCCEEDED),
    ],
)
def test_squeue_states(line, phase):
    assert [entry.phase for entry in parse_squeue(line)] == [phase]


@given(st.lists(st.tuples(st.integers(1, 999), st.integers(0, 5)), min_size=1))
def test_squeue_ranges(spans):
    text = ",".join(f"{first}-{first + more}" if more else str(first) for first, more in spans)
    members = [entry.member for entry in parse_squeue(f"{text}%2|CANCELLED|a|None\n")]
    assert members == [first + step for first, more in spans for step in range(more + 1)]
