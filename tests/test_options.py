import pytest
from hypothesis import given
from hypothesis import strategies as st

from pylid import cli
from pylid.errors import PylidError
from pylid.options import Parser, bounded


def parse(*arguments):
    parser = Parser("test", "")
    parser.option("--flag", False, "")
    parser.option("--size", 1, "", type=bounded(int, 0, 10))
    parser.add_argument("files", nargs="*")
    return parser.parse(list(arguments))


def test_flags_take_kaldis_forms_and_swallow_no_file():
    assert [parse(*words).flag for words in (["--flag"], ["--flag=T"], ["--flag", "false"], [])] == [
        True,
        True,
        False,
        False,
    ]
    assert parse("--flag", "a", "--size", "2", "b").files == ["a", "b"]
    assert parse("--", "--flag", "-b").files == ["--flag", "-b"]


def test_kaldis_spellings_and_standard_options_are_taken():
    parser = Parser("test", "")
    parser.option("--use-energy", False, "")
    parser.option("--name", "", "")
    parser.missing("--htk-in", False)
    found = parser.parse(
        ["--verbose=2", "--use_energy", "--print-args=false", "--Name=a_B", "--htk_in=false"]
    )
    assert (found.use_energy, found.name) == (True, "a_B")
    with pytest.raises(SystemExit, match="2"):
        parser.parse(["--htk-in"])


def test_the_help_has_each_program_once():
    assert sorted(" ".join(cli.GROUPS.values()).split()) == sorted(cli.program_names())


def test_the_command_line_wins_over_a_config_saved_on_windows(tmp_path):
    (tmp_path / "conf").write_bytes(b"\xef\xbb\xbf--size = 3  # three\r\n\r\n--flag\r\n")
    assert (parse(f"--config={tmp_path}/conf").size, parse("--size=4", f"--config={tmp_path}/conf").size) == (
        3,
        4,
    )
    assert parse(f"--config={tmp_path}/conf").flag


@pytest.mark.parametrize("word", ["--size=11", "--size=x", "--flag=maybe", "--siz=2", "--htk-compat=true"])
def test_a_wrong_or_unknown_option_is_an_error(word, capsys):
    with pytest.raises(SystemExit, match="2"):
        parse(word)
    assert word.partition("=")[0] in capsys.readouterr().err


@given(
    st.lists(
        st.sampled_from([b"--size", b"--flag", b"=", b"3", b"\n", b"#", b" ", b"\xff", b"true"]), max_size=8
    )
)
def test_any_config_is_read_or_refused(tmp_path_factory, words):
    path = tmp_path_factory.getbasetemp() / "conf"
    path.write_bytes(b"".join(words))
    try:
        assert parse(f"--config={path}").size in (1, 3)
    except (PylidError, SystemExit) as error:
        assert str(error) == "2" or "line" in str(error)


@pytest.mark.parametrize("name", cli.program_names())
def test_every_program_has_help_with_an_example(name, capsys):
    with pytest.raises(SystemExit, match="0"):
        cli.main([name, "--help"])
    assert f"pylid {name} " in capsys.readouterr().out.partition("Example")[2]
