"""The page, as `word-rnn play` serves it: over HTTP, and in a real browser."""

import json
import os
import socket
import sys

import httpx
import psutil
import pytest
from selenium.webdriver import Keys

import word_rnn
from tests.browser import needs_browser, open_browser, screenshot
from tests.helpers import random_checkpoint, save, start, wait_for, write
from word_rnn.play.server import MAX_REQUEST_BYTES

MARKUP = ["<img/src=x/onerror=document.title=1>", "<i>slanted</i>", "{{7}}", "${7*7}", '"><u>x</u>', "&amp;"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("play")
    save(folder / "save", random_checkpoint(words=["<unk>", "\n", "the", "end.", *MARKUP], tokenizer="whitespace"))
    write(folder / "diary.txt", "private")
    return folder


@pytest.fixture(scope="module")
def server(folder):
    # Settings that another Gradio program may have left behind must not open this one up.
    env = {"GRADIO_SERVER_NAME": "0.0.0.0", "GRADIO_ALLOWED_PATHS": str(folder)}
    with start("-m", "word_rnn", "play", "--port", 0, cwd=folder, env=env) as process:
        try:
            process.address = process.stdout.readline().strip()
            assert process.address, process.stderr.read()
            yield process
        finally:
            process.terminate()
        assert "Traceback" not in process.stderr.read()


@pytest.fixture
def client(server):
    with httpx.Client(base_url=server.address, trust_env=False, timeout=60) as client:
        yield client


def test_it_is_on_loopback_only_with_analytics_off(server, client):
    assert client.get("config").json()["analytics_enabled"] is False
    assert {link.laddr.ip for link in psutil.Process(server.pid).net_connections()} == {"127.0.0.1"}
    assert client.get("config", headers={"host": "example.test"}).status_code == 403


@pytest.mark.skipif(sys.platform != "linux" or os.getuid() != 0, reason="only root can connect as another user")
def test_another_user_of_the_machine_is_refused(server, client):
    os.seteuid(65534)
    try:
        link = socket.create_connection((client.base_url.host, client.base_url.port))
    finally:
        os.seteuid(0)
    with link:
        link.sendall(b"GET /config HTTP/1.0\r\nHost: localhost\r\nX-Forwarded-For: 127.0.0.1\r\n\r\n")
        assert b" 403 " in link.recv(100)
    assert client.get("config").status_code == 200


def test_it_serves_and_takes_no_files(folder, client):
    diary = folder / "diary.txt"
    for path in ("diary.txt", "gradio_api/file=diary.txt", f"gradio_api/file={diary}", f"static/{diary}"):
        answer = client.get(path)
        assert answer.status_code in (403, 404) and "private" not in answer.text
    assert client.post("gradio_api/upload", files={"files": b"content"}).status_code == 404


def test_oversized_requests_are_refused(client):
    route = "gradio_api/run/describe"
    assert "data-word" in client.post(route, json={"data": ["the"]}).text
    assert "up to 5,000 characters" in client.post(route, json={"data": ["the " * 1251]}).text
    assert client.post(route, json={"data": ["x" * MAX_REQUEST_BYTES]}).status_code == 413
    assert client.post(route, content=iter([b"{}"])).status_code == 411


@pytest.mark.parametrize("temperature", [-1, 99, None])
def test_a_temperature_typed_beside_the_slider_may_be_anything(client, temperature):
    answer = client.post("gradio_api/run/draw", json={"data": ["the", "", False, temperature]})
    samples, remarks = answer.json()["data"]
    assert ("--temperature must be at least 0" in remarks) == (temperature == -1)
    assert ("<b>the</b>" in str(samples)) == (temperature != -1)


def test_a_bad_port_and_a_missing_extra_are_named(folder, cli, monkeypatch):
    command = ["play", "--save_dir", folder / "save"]
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is in use" in cli(*command, "--port", taken.getsockname()[1]).err
    assert "from 0 to 65,535" in cli(*command, "--port", 70_000).err
    monkeypatch.setitem(sys.modules, "gradio", None)
    result = cli(*command)
    assert result.status == 1 and "pip install gradio" in result.err


@needs_browser
def test_writing_sampling_and_colours_in_a_browser(folder, server):
    model = word_rnn.load(folder / "save")
    with open_browser() as browser:

        def find(selector):
            return browser.find_elements("css selector", selector)

        def read(selector, name="textContent"):
            script = "return [...document.querySelectorAll(arguments[0])].map(element => element[arguments[1]])"
            return browser.execute_script(script, selector, name)

        def written():
            return box.get_property("value")

        browser.get(server.address)
        (box,) = wait_for(lambda: find("#text textarea"), 60)
        assert written() and wait_for(lambda: find("#colours span") and find("#samples p"), 30)

        typed = " ".join([*MARKUP, "<b>new</b>"])
        box.clear()
        box.send_keys(typed)
        wait_for(lambda: read("#colours span") == typed.split(), 30)
        expected = model.score(typed, per_word=True).words[:-1]
        assert read("#colours span", "title") == [f"{word.surprisal:.1f} bits" for word in expected]
        assert read("#colours .unknown") == ["<b>new</b>"]

        offered = [prediction.word for prediction in model.predict(typed)]
        wait_for(lambda: [button.get_attribute("data-word") for button in find("#words button")] == offered, 30)

        first_samples = read("#samples p")
        find("#draw")[0].click()
        wait_for(lambda: read("#samples p") != first_samples, 30)
        find("input[type=range]")[0].send_keys(Keys.HOME)
        wait_for(lambda: read("#defaults input", "checked") == [False], 30)
        find("#prime input, #prime textarea")[0].send_keys(MARKUP[0], Keys.ENTER)
        greedy = model.generate(MARKUP[0], sentences=1, temperature=0).rstrip()
        wait_for(lambda: set(read("#samples p")) == {greedy}, 30)

        assert browser.title == "word-rnn" and not find(":is(#words, #colours, #samples) :is(img, i, u)")
        find("#contains :is(input, textarea)")[0].send_keys("AMP", Keys.ENTER)
        wait_for(lambda: "does not know 'AMP'" in str(read(".remarks p")) and not find("#samples p"), 30)

        screenshot(browser, "play_wide")
        browser.execute_cdp_cmd(
            "Emulation.setDeviceMetricsOverride",
            {"width": 360, "height": 1400, "deviceScaleFactor": 1, "mobile": False},
        )
        wait_for(lambda: find("#samples")[0].rect["y"] > find("#legend")[0].rect["y"], 30)
        assert read("html", "scrollWidth")[0] <= 360
        screenshot(browser, "play_narrow")

        events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
        asked = [
            event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"
        ]
        assert len(asked) > 5 and [url for url in asked if url.startswith("http") and server.address not in url] == []
