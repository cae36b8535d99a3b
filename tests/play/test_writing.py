"""In a real browser: whatever happens on the page, nothing that was typed is lost."""

import re
import socket
from contextlib import contextmanager
from dataclasses import replace

import pytest
from selenium.webdriver import ActionChains, Keys

from tests.browser import needs_browser, open_browser
from tests.helpers import random_checkpoint, save, start, wait_for
from tests.sampling.models import stored

pytestmark = needs_browser


@contextmanager
def serving(folder, port):
    """The model's network is untrained, so its counts must do the talking."""
    with start("-m", "word_rnn", "play", "--save_dir", folder, "--port", port, "--mix", "counts") as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


class Page:
    def __init__(self, browser):
        self.browser = browser

    def open(self, address):
        self.browser.get(address)
        wait_for(lambda: self.find("#colours span") or self.remarks, 60)

    def find(self, selector):
        return self.browser.find_elements("css selector", selector)

    def read(self, selector, name="textContent"):
        return self.browser.execute_script(f"return document.querySelector(arguments[0])?.{name}", selector)

    @property
    def text(self):
        return self.read("#text textarea", "value")

    @property
    def remarks(self):
        return self.read("#writing .remarks")

    def type(self, *keys):
        """Into whatever has the keyboard."""
        ActionChains(self.browser).send_keys(*keys).perform()

    def start_with(self, text):
        self.find("#text textarea")[0].send_keys(Keys.CONTROL, "a", Keys.NULL, text)
        wait_for(lambda: self.read("#colours") == text, 30)

    def click(self, selector):
        self.find(selector)[0].click()

    def write_sentence(self):
        self.click("#sentence")
        wait_for(lambda: not self.read("#sentence", "disabled"), 30)
        return self.text


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return save(tmp_path_factory.mktemp("writing"), replace(random_checkpoint(), model=stored()))


@pytest.fixture(scope="module")
def address(folder):
    with serving(folder, 0) as served:
        yield served


@pytest.fixture(scope="module")
def browser():
    with open_browser() as opened:
        yield opened


@pytest.fixture
def page(browser, address):
    page = Page(browser)
    page.open(address)
    page.start_with("Nell saw")
    return page


def test_undo_takes_back_the_models_additions_one_by_one_and_nothing_else(page):
    page.click("#undo")
    assert page.text == "Nell saw"
    first = page.write_sentence()
    page.type(" ONE.")
    assert page.write_sentence().startswith(f"{first} ONE.")
    page.type(" TWO")
    page.click("#undo")
    assert page.text == f"{first} ONE. TWO"
    page.click("#undo")
    page.click("#undo")
    assert page.text == "Nell saw ONE. TWO"


def test_what_was_typed_into_an_addition_or_over_it_stays(page):
    page.write_sentence()
    page.type(Keys.LEFT, Keys.LEFT, "INSIDE")
    page.click("#undo")
    assert page.text == "Nell sawINSIDE"
    page.start_with("Nell saw")
    written = page.write_sentence()
    page.start_with(written)
    page.click("#undo")
    assert page.text == written


def test_typing_while_a_sentence_is_written(page):
    slow = {"offline": False, "latency": 700, "downloadThroughput": -1, "uploadThroughput": -1}
    page.browser.execute_cdp_cmd("Network.emulateNetworkConditions", slow)
    page.click("#sentence")
    assert page.read("#sentence") == "Writing…"
    page.type(" the wet")
    wait_for(lambda: page.read("#sentence") != "Writing…", 30)
    page.browser.execute_cdp_cmd("Network.emulateNetworkConditions", slow | {"latency": 0})
    assert re.match(r"Nell saw the wet \w", page.text)


def test_after_a_click_on_a_word_the_keyboard_is_in_the_text(page):
    page.click('#words [data-word="the"]')
    page.type(" old b")
    wait_for(lambda: page.find('#words .ending[data-word="boat"]'), 30)[0].click()
    page.type(" ")
    wait_for(lambda: page.read("#colours") == "Nell saw the old boat ", 30)
    page.click('#words [data-word="."]')
    page.type("Then")
    assert page.text == "Nell saw the old boat. Then"


@pytest.mark.parametrize("characters", [6_000, 300_000])
def test_too_long_a_text_is_kept_with_a_message_beside_it(page, characters):
    page.browser.execute_script(f"arguments[0].value = 'x'.repeat({characters})", page.find("#text textarea")[0])
    page.type("y")
    wait_for(lambda: "up to 5,000 characters" in page.remarks, 30)
    box, message = page.find("#text textarea")[0].rect, page.find("#writing .remarks")[0].rect
    assert 0 <= message["y"] - box["y"] - box["height"] < 30 and not page.find("#words button, #colours span")
    page.open(page.browser.current_url)
    assert len(page.text) == characters + 1


def test_a_tap_shows_a_words_bits(page):
    page.click("#colours span")
    shown = "return getComputedStyle(document.querySelector('#colours span'), '::after').content"
    assert "bits" in page.browser.execute_script(shown)


def test_all_that_was_typed_outlasts_a_reload_and_the_server(browser, folder):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    page = Page(browser)
    with serving(folder, port) as address:
        page.open(address)
        page.find("#prime :is(input, textarea)")[0].send_keys("Mr. Fox")
        page.start_with("Nell saw")
        written = page.write_sentence()
    page.type(" MORE")
    assert page.write_sentence() == f"{written} MORE" and "does not answer" in page.remarks
    with serving(folder, port):
        page.open(address)
        assert page.text == f"{written} MORE"
        wait_for(lambda: page.read("#prime :is(input, textarea)", "value") == "Mr. Fox", 30)
        page.click("#undo")
        assert page.text == "Nell saw MORE"
