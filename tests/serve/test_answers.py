"""The service's answers are the commands'."""

import json

import numpy as np
import pytest
from websockets.exceptions import ConnectionClosedError

from tests import toy
from tests.calls import encoded, talk, with_echo

CALL = with_echo(talk("en", 980, 2), talk("de", 982, 2))
CHANGING = np.r_[talk("en", 984, 1), talk("no", 985, 4)]


def printed(pylid, *arguments, **details):
    done = pylid(arguments[0], "--format=json", *arguments[1:], text=False, **details)
    return [json.loads(line) for line in done.stdout.splitlines()]


def flags(query):
    return [f"--{option.replace('_', '-')}" for option in query.split("&") if option]


@pytest.mark.parametrize(
    ("form", "query"),
    [
        ("WAV", ""),
        ("MP3", "channel=0&priors=de=3,en=0.5&system=mmi"),
        ("FLAC", "channel=each&languages=de,no&unknown-prior=0.2"),
        ("OGG", "cascade=0.5&unknown=true&top=2"),
    ],
)
def test_identify(service, pylid, model_file, form, query):
    content = encoded(CALL, form)
    rows = printed(pylid, "identify", *flags(query), model_file, "-", input=content)
    assert service.ask(f"/identify?{query}", content) == (200, rows if "each" in query else rows[0])


@pytest.mark.parametrize("query", ["", "channel=each&switch_penalty=2", "totals=file&unknown=true"])
def test_timeline(service, pylid, model_file, query):
    rows = printed(pylid, "timeline", *flags(query), model_file, "-", input=encoded(CALL))
    assert service.ask(f"/timeline?{query}", encoded(CALL)) == (200, rows)
    assert len(rows) == 2


def test_a_timeline_as_a_document(service, pylid, model_file):
    text = pylid("timeline", "--format=textgrid", model_file, "-", input=encoded(CALL), text=False).stdout
    assert service.ask("/timeline?format=textgrid", encoded(CALL)) == (200, text.decode())


def test_a_name_gives_only_its_ending_and_nothing_is_opened(service, tmp_path):
    (path := tmp_path / "secret.ulaw").write_bytes(encoded(toy.clip("de", 986), "RAW", "ULAW"))
    status, answer = service.ask(f"/identify?filename={path}", encoded(toy.clip("no", 987), "RAW", "ULAW"))
    assert (status, answer["file"], answer["language"]) == (200, str(path), "no")
    (wav := tmp_path / "secret.wav").write_bytes(encoded(toy.clip("de", 986)))
    for body in ("", f"{wav}\n", f"ffconcat version 1.0\nfile '{wav}'\n", f"#EXTM3U\n#EXTINF:3,\n{wav}\n"):
        for name in (wav, "a.m3u8", "wav.scp", "list.txt"):
            assert service.ask(f"/identify?filename={name}", body.encode())[0] == 400


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("/identify?languages=fr", "no language 'fr'"),
        ("/identify?priors=de", "de=3,en=1"),
        ("/identify?channel=2", "no channel 2"),
        ("/identify?unknown_prior=nan", "unknown_prior"),
        ("/identify?url=x", "no parameter 'url'"),
        ("/timeline?format=xml", "format"),
    ],
)
def test_a_wrong_option_is_named(service, path, cause):
    status, body = service.ask(path, encoded(CALL))
    assert (status, cause in body["error"]) == (400, True), body


def test_a_form_is_refused_with_the_remedy(service):
    status, body = service.ask("/identify", b"--x\r\n", {"Content-Type": "multipart/form-data; boundary=x"})
    assert (status, "--data-binary" in body["error"]) == (415, True)


@pytest.mark.parametrize(
    ("query", "size"),
    [
        ("", 160),
        ("follow=true&interim=true&threshold=0.8", 160),
        ("follow=true", 99_999),
        ("min_speech=30", 333),
    ],
)
def test_stream(service, pylid, model_file, query, size):
    content = encoded(CHANGING, "RAW", "ULAW")
    with service.call(f"encoding=ulaw&{query}", max_queue=None) as call:
        for at in range(0, len(content), size):
            call.send(content[at : at + size])
        call.send("end")
        looks = [json.loads(text) for text in call]
    assert looks == printed(pylid, "stream", "--encoding=ulaw", *flags(query), model_file, input=content)
    assert looks


def test_a_reset_begins_another_call(service):
    with service.call("threshold=0.8") as call:
        for language in ("de", "no"):
            call.send(encoded(talk(language, 988), "RAW", "PCM_16"))
            look = json.loads(call.recv())
            assert (look["language"], look["seconds"] < 5) == (language, True)
            call.send("reset")


@pytest.mark.parametrize(
    ("query", "message", "cause"),
    [
        ("encoding=mp3", None, "encoding"),
        ("sample_rate=100", None, "rate of 100"),
        ("sample_rate=768000&channels=64", None, "samples a second"),
        ("", "hello", "binary"),
        ("", encoded(CALL), "is an audio file"),
        ("encoding=f32", np.full(4000, np.nan, "f4").tobytes(), "NaN"),
    ],
    ids=lambda value: f"{value!r:.20}",
)
def test_a_wrong_stream_is_told_why(service, query, message, cause):
    with service.call(query) as call:
        if message:
            call.send(message)
        assert cause in json.loads(call.recv())["error"]
        with pytest.raises(ConnectionClosedError, match="1008"):
            call.recv()


def test_health_and_the_documents(service):
    assert service.ask("/health")[1]["languages"] == ["de", "en", "no"]
    operation = service.ask("/openapi.json")[1]["paths"]["/identify"]["post"]
    assert {"languages", "channel", "unknown_prior"} < {each["name"] for each in operation["parameters"]}
    assert "application/octet-stream" in operation["requestBody"]["content"]
    assert "://" not in service.ask("/docs")[1] + service.ask("/")[1]
