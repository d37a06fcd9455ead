import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pylid.errors import PylidError
from pylid.jobs.job import Job


def test_options_stand_on_either_side_of_the_range():
    job = Job(shlex.split("--mem 1.5G -V -q a.q N=2:4 --max-jobs-run=3 -pe smp 2 log/N.log echo xN --mem"))
    assert (job.memory(), job.count("max_jobs_run"), job.count("num_threads")) == (3 * 2**29, 3, 2)
    assert job.switches == ["-V", "-q", "a.q", "-pe", "smp", "2"]
    assert list(job.tasks) == [2, 3, 4]
    assert (job.log(3), job.command(3)) == ("log/3.log", "echo x3 --mem")


def test_without_a_range_nothing_is_replaced():
    assert Job(["JOB.log", "echo", "JOB"]).command(1) == "echo JOB"
    assert list(Job(["JOB=7", "one.log", "true"]).tasks) == [7]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("a.log", "give a log file and a command"),
        ("--mem", "--mem needs a value"),
        ("--mem lots a.log true", "such as 500M"),
        ("--num-threads 0 a.log true", "from 1 to"),
        ("JOB=0:3 JOB.log true", "not a range"),
        ("JOB=3:1 JOB.log true", "not a range"),
        ("JOB=1: JOB.log true", "not a range"),
        ("JOB=1:100001 JOB.log true", "more than 100000 tasks"),
        ("JOB=1:2 a.log true", "put JOB in its name"),
    ],
)
def test_bad_lines_are_refused(line, cause):
    with pytest.raises(PylidError, match=cause):
        Job(line.split()).check()


@given(st.lists(st.text().map(lambda text: text + " "), min_size=1))
def test_words_with_white_space_stay_text(words):
    assert shlex.split(Job(["a.log", *words]).command(1)) == words


@given(st.lists(st.sampled_from(["--mem", "--num-threads", "-pe", "-V", "J=1:2", "J", "2"]) | st.text()))
def test_any_line_is_understood_or_refused(words):
    try:
        job = Job(words)
        job.check()
    except PylidError:
        return
    assert len({job.log(task) for task in job.tasks}) == len(job.tasks) > 0
