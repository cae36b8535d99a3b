"""Whatever happens on the page, nothing that was typed is lost, and what is shown fits the text."""

import json
import re
from urllib.parse import urlsplit

import pytest
from selenium.webdriver import Keys

from tests.browser import needs_browser, open_browser, screenshot
from tests.helpers import as_language_model, random_model, wait_for
from tests.play.browsing import Page, serving
from tests.sampling.models import stored

pytestmark = needs_browser
MARKUP = ["<img/src=x/onerror=document.title=1>", "<i>slanted</i>", "${7*7}", '"><u>x</u>', "&amp;"]


@pytest.fixture(scope="module")
def browser():
    with open_browser() as opened:
        yield opened


@pytest.fixture
def page(browser):
    with serving(stored()) as address:  # on a port of its own, so the browser has stored nothing for it
        page = Page(browser, address)
        page.start_with("Nell saw")
        yield page


def test_the_keys_and_the_buttons_share_one_history(page):
    page.click('#words [value="the"]')
    page.until_text("Nell saw the")
    page.type(" red")
    written = page.write_sentence()
    page.control("z")
    assert page.text == "Nell saw the red"
    page.click("#undo")
    assert page.text == "Nell saw the"
    page.control("z")
    assert page.text == "Nell saw"
    page.control(Keys.SHIFT, "z")
    page.control("y")
    page.click("#redo")
    assert page.text == written and page.read("#redo", "disabled") == [True]


def test_a_sentence_follows_what_is_typed_at_its_place_meanwhile(page):
    with page.slowed():
        page.click("#sentence")
        assert page.read("#sentence") == ["Writing…"]
        page.type(" the wet")
        assert re.fullmatch(r"Nell saw the wet \w+[^.]*[.!]", page.until_written())


def test_a_sentence_leaves_the_caret_where_it_has_gone(page):
    with page.slowed():
        page.control(Keys.ENTER)
        page.type(Keys.HOME, "One ")
        page.until_written()
    page.type("day ")
    assert re.match(r"One day Nell saw the \w", page.text)


def test_words_are_taken_by_keyboard_and_a_mark_goes_before_a_space(page):
    page.type(" the red b")
    wait_for(lambda: page.read("#words .ending", "value") == ["boat"], 30)
    page.type(Keys.TAB, Keys.ENTER)
    page.until_text("Nell saw the red boat")
    page.type(" ")
    page.click('#words [value="."]')
    page.until_text("Nell saw the red boat. ")
    page.type("Then")
    assert page.text == "Nell saw the red boat. Then"


def test_the_words_fit_the_caret(page):
    page.start_with("Nell saw the boat.")
    page.type(*[Keys.LEFT] * 5)
    wait_for(lambda: set(page.read("#words button", "value")[:2]) == {"red", "wet"}, 30)
    page.click('#words [value="wet"]')
    page.until_text("Nell saw the wet boat.")


def test_one_click_takes_a_sample_and_a_reload_draws_new_ones_for_the_prime(page):
    page.find("#prime")[0].send_keys("Nell saw")
    page.reload()
    samples = wait_for(lambda: page.read("#samples button"), 30)
    assert len(samples) == 5 and all(sample.startswith("Nell saw the") for sample in samples)
    page.click("#samples button")
    page.until_text(samples[0])


def test_a_remark_comes_once_beside_its_cause(page):
    page.type(" Zqx")
    page.find("#contains")[0].send_keys("Zqx", Keys.ENTER)
    wait_for(lambda: page.read("#sampling-remark")[0] and page.read("#colours .unknown") == ["Zqx"], 30)
    (remark,) = filter(None, page.read(".remark"))
    assert "does not know 'Zqx'" in remark and "--" not in remark and not page.find("#samples button")


@pytest.mark.parametrize("characters", [6_000, 300_000])
def test_too_long_a_text_is_kept_with_a_message(page, characters):
    page.browser.execute_script(f"text.value = 'x'.repeat({characters})")
    page.type("y")
    wait_for(lambda: "up to 5,000 characters" in page.remark and not page.find("#words button, #colours span"), 30)
    page.reload()
    assert len(page.text) == characters + 1


def test_on_a_phone_all_fits_and_is_large_enough_to_tap(page):
    wait_for(lambda: page.find("#samples button"), 30)
    phone = {"width": 360, "height": 1800, "deviceScaleFactor": 1, "mobile": True}
    page.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    screenshot(page.browser, "play_narrow")
    controls = "main :is(button, textarea, .choice, input:not([type=checkbox]))"
    sizes = page.read(controls, "offsetWidth") + page.read(controls, "offsetHeight")
    width = page.read("html", "scrollWidth")
    page.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert min(sizes) >= 44 and width == [360]
    page.click("#colours span")
    shown = "return getComputedStyle(document.querySelector('#colours span'), '::after').content"
    assert "bits" in page.browser.execute_script(shown)


def test_the_text_outlasts_the_server(browser):
    with serving(stored()) as address:
        page = Page(browser, address)
        page.start_with("Nell saw")
    page.type(" MORE")
    assert page.write_sentence() == "Nell saw MORE" and "does not answer" in page.remark
    with serving(stored(), port=urlsplit(address).port):
        page.reload()
        assert page.text == "Nell saw MORE"


def test_a_voice_rules_the_words_colours_and_samples_and_all_text_stays_text(browser):
    model = random_model(["<unk>", "\n", "the", "end.", *MARKUP], "whitespace", labels=("farm", MARKUP[1]))
    in_python = as_language_model(model)
    typed = " ".join(MARKUP) + " <b>new</b> "
    browser.get_log("performance")
    with serving(model, "all") as address:
        page = Page(browser, address)
        page.start_with(typed)
        page.find("#temperature")[0].send_keys(Keys.HOME)
        page.find("#prime")[0].send_keys(MARKUP[0])
        page.find("#label option")[2].click()

        scores = in_python.score(typed, per_word=True, label=MARKUP[1]).words[:-1]
        wait_for(lambda: page.read("#colours span", "title") == [f"{each.surprisal:.1f} bits" for each in scores], 30)
        assert page.read("#words button", "value") == [each.word for each in in_python.predict(typed, label=MARKUP[1])]
        likeliest = in_python.generate(MARKUP[0], sentences=1, temperature=0, label=MARKUP[1]).rstrip()
        wait_for(lambda: set(page.read("#samples button")) == {likeliest}, 30)
    assert page.read("#colours .unknown") == ["<b>new</b>"]
    assert browser.title == "word-rnn" and not page.find("img, i, u")
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    urls = [event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"]
    assert len(urls) > 5 and {urlsplit(url).hostname for url in urls} <= {"127.0.0.1", None}


def test_a_word_replaces_the_selection_and_a_sentence_splits_no_word(page):
    page.start_with("Nell saw the red boat")
    page.browser.execute_script("text.setSelectionRange(13, 16)")
    page.click('#words [value="wet"]')
    page.until_text("Nell saw the wet boat")
    page.type(Keys.END, Keys.LEFT, Keys.LEFT)
    assert page.write_sentence().startswith("Nell saw the wet boat")


def test_a_tab_shows_what_was_written_in_another(page):
    first = page.browser.current_window_handle
    page.browser.switch_to.new_window()
    Page(page.browser, page.address).start_with("Nell hid")
    page.browser.close()
    page.browser.switch_to.window(first)
    page.until_text("Nell hid")
