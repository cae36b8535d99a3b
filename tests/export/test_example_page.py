"""`examples/browser/`, in a real browser, from a plain file server."""

import json
import shutil
import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

import word_rnn
from tests.browser import EXAMPLE, needs_browser, needs_npm, open_browser, screenshot
from tests.helpers import random_checkpoint, save, wait_for
from word_rnn.cli.main import main

pytestmark = [needs_browser, needs_npm]
MARKUP = "<img/src=x/onerror=document.title=1>"
WORDS = ["<unk>", "\n", "the", "end.", "&amp;", MARKUP, "cod"]


class QuietFiles(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def end_headers(self):
        self.send_header("Cache-Control", "no-store")
        super().end_headers()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = tmp_path_factory.getbasetemp()
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietFiles, directory=root))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with server, open_browser() as browser:
        yield SimpleNamespace(browser=browser, root=root, address=f"http://127.0.0.1:{server.server_port}")
        server.shutdown()


@pytest.fixture
def visit(site):
    shutil.copy(EXAMPLE / "index.html", ".")
    Path("node_modules").symlink_to(EXAMPLE / "node_modules")

    def open_page():
        site.browser.get(f"{site.address}/{Path.cwd().relative_to(site.root).as_posix()}/index.html")
        wait_for(lambda: "Loading" not in element(site.browser, "message").text)
        return site.browser

    return open_page


def element(browser, name):
    return browser.find_element("id", name)


def export(*flags):
    assert main(["export", "--format", "onnx", "--output", "model.onnx", *flags]) == 0


def export_a_small_model(**shape):
    checkpoint = random_checkpoint(words=WORDS, tokenizer="whitespace", **shape)
    weights = checkpoint.model.weights
    weights |= {name: weights[name] / 10 for name in weights if name.startswith("label")}
    save(Path("save"), replace(checkpoint, model=replace(checkpoint.model, weights=weights)))
    export("--keep_private")


def assert_suggests(browser, predictions):
    """It waits, since the suggestions come a moment after the key press."""
    expected = [("↵" if each.word == "<eos>" else each.word, 100 * each.probability) for each in predictions]

    def are_shown():
        script = "return [...suggestions.children].map(button => [button.textContent, parseFloat(button.title)])"
        shown = dict(browser.execute_script(script))
        clearly_in = [(word, share) for word, share in expected if share > 1.1 * expected[-1][1]]
        return all(shown.get(word) == pytest.approx(share, rel=0.1, abs=0.1) for word, share in clearly_in)

    assert expected[0][1] > 1.1 * expected[-1][1]
    wait_for(are_shown, 30)


def test_it_suggests_what_predict_does_and_writes_with_nothing_from_another_host(site, visit):
    export("--base", "english", "--quantize")
    model = word_rnn.load(base="english", mix="network")
    browser = visit()
    box = element(browser, "text")
    for text in ["", "“", "I don’t think that Zqx", "It was late - ", "She opened the "]:
        box.clear()
        box.send_keys(text)
        assert_suggests(browser, model.predict(text, top=6))

    element(browser, "suggestions").find_element("tag name", "button").click()
    taken = "She opened the " + model.predict(text, top=1)[0].word
    wait_for(lambda: box.get_property("value") == taken)
    browser.switch_to.active_element.send_keys(" and the windo")
    wait_for(lambda: browser.execute_script("return suggestions.firstChild.textContent") == "window", 30)
    element(browser, "suggestions").find_element("tag name", "button").click()
    taken += " and the window"
    wait_for(lambda: box.get_property("value") == taken, 30)
    element(browser, "write").click()
    written = wait_for(lambda: (value := box.get_property("value")) != taken and value)
    assert written.startswith(taken) and "<unk>" not in written and " ," not in written
    screenshot(browser, "example")

    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    urls = [event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"]
    assert urls and all(url.startswith(site.address) for url in urls if url.startswith("http"))


def test_it_takes_a_label_and_shows_words_as_text(visit):
    export_a_small_model(labels=("farm", MARKUP))
    browser = visit()
    element(browser, "text").send_keys("the end.")
    browser.find_element("css selector", "option:last-child").click()
    assert_suggests(browser, word_rnn.load("save").predict("the end.", top=6, label=MARKUP))
    assert MARKUP in element(browser, "suggestions").text and not browser.find_elements("tag name", "img")


def test_it_names_a_file_that_is_missing_or_damaged_or_of_another_model(visit):
    export_a_small_model()
    for path in map(Path, ["model.onnx", "model.onnx.vocabulary.json", "model.onnx.tokenizer.json"]):
        whole = path.read_bytes()
        path.write_bytes(whole[:200])
        assert element(visit(), "message").text.startswith(f"{path} is missing or damaged")
        path.write_bytes(whole)
    path.write_bytes(whole.replace(b'"cod"', b'"eel"'))
    assert "tokenizer.json is" in element(visit(), "message").text
    Path("model.onnx").unlink()
    assert "model.onnx is missing" in element(visit(), "message").text
    Path("node_modules").unlink()
    assert "npm install" in element(visit(), "message").text
