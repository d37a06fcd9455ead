"""The page at /, in a real Chromium whose microphone plays a file."""

import base64
import os
import shutil

import numpy as np
import pytest
import soundfile
import soxr
from selenium import webdriver
from selenium.webdriver.support.ui import WebDriverWait

from tests.calls import encoded, talk
from tests.service import serving
from tests.signals import RATE

pytestmark = pytest.mark.full
FLAGS = (
    "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update "
    "disable-sync use-fake-ui-for-media-stream use-fake-device-for-media-stream window-size=900,1000"
)
CELLS = "return [...document.querySelectorAll(arguments[0])].map((row) => [...row.cells].map((it) => it.textContent))"
DROP = """
const data = new DataTransfer();
data.items.add(new File([Uint8Array.from(atob(arguments[0]), (letter) => letter.charCodeAt(0))], arguments[1]));
document.body.dispatchEvent(new DragEvent("drop", { dataTransfer: data, bubbles: true, cancelable: true }));
"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not shutil.which("chromedriver") and not os.environ.get("PYLID_SHARED"):
        pytest.skip("needs chromium and chromedriver")
    voice = tmp_path_factory.mktemp("browser") / "voice.wav"
    soundfile.write(voice, soxr.resample(talk("no", 995, 6), RATE, 48000), 48000)
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in [
        *FLAGS.split(),
        f"use-file-for-fake-audio-capture={voice}",
        *["no-sandbox"] * (os.geteuid() == 0),
    ]:
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


def shown(browser, name, start):
    """Waits until an element's text begins so."""
    element = browser.find_element("id", name)
    WebDriverWait(browser, 120).until(lambda _: element.text.startswith(start))
    return element.text


def table(browser, name):
    return browser.execute_script(CELLS, f"#{name} tbody tr")


def test_a_dropped_file_shows_its_probabilities_and_timeline(browser, service):
    browser.get(f"http://127.0.0.1:{service.port}/")
    content, name = encoded(np.r_[talk("de", 996, 5), talk("en", 997, 2)]), "<img src=x>.wav"
    browser.execute_script(DROP, base64.b64encode(content).decode(), name)
    shown(browser, "status", f"{name}: ")
    answer = service.ask("/identify", content)[1]
    expected = [[language, f"{share:.1%}", ""] for language, share in answer["probabilities"].items()]
    assert table(browser, "probabilities") == expected
    assert [row[2] for row in table(browser, "spans")] == ["de", "en"]
    browser.find_elements("css selector", "#strip button")[1].click()
    assert browser.find_element("id", "player").get_property("currentTime") > 15
    loaded = browser.execute_script("return performance.getEntriesByType('resource').map((it) => it.name)")
    assert all(address.startswith(browser.current_url) for address in loaded)
    assert browser.get_log("browser") == []


def test_the_api_documents_render(browser, service):
    browser.get(f"http://127.0.0.1:{service.port}/docs")
    WebDriverWait(browser, 120).until(lambda _: "/timeline" in browser.find_element("id", "swagger-ui").text)
    assert browser.get_log("browser") == []


def test_the_microphone_is_heard_and_a_token_and_a_bad_file_are_handled(browser, model_file, tmp_path):
    (tmp_path / "notes.wav").write_text("no audio")
    with serving(model_file, "--nj=1", PYLID_TOKEN="sesame") as service:
        browser.get(f"http://127.0.0.1:{service.port}/")
        shown(browser, "login", "Token")
        browser.find_element("id", "token").send_keys("sesame\t")
        assert "de, en, no" in shown(browser, "languages", "This model")
        browser.find_element("id", "file").send_keys(str(tmp_path / "notes.wav"))
        shown(browser, "status", "notes.wav: holds no audio")
        browser.find_element("id", "microphone").click()
        WebDriverWait(browser, 120).until(
            lambda _: [row[2] for row in table(browser, "spans")][-1:] == ["no"]
        )
        browser.find_element("id", "microphone").click()
        shown(browser, "microphone", "Use the microphone")
