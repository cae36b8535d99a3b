"""A real TensorBoard on loopback, in a real browser. Set WORD_RNN_SCREENSHOTS to a folder to see the pages."""

import os
import re
import shutil
import subprocess

import pytest
from selenium import webdriver

from tests.helpers import start, wait_for

BROWSER, DRIVER = shutil.which("chromium") or shutil.which("chromium-browser"), shutil.which("chromedriver")
pytestmark = pytest.mark.skipif(not (BROWSER and DRIVER), reason="needs chromium and chromedriver on PATH")

PROJECTOR_TEXT = """
const text = root => [...root.querySelectorAll('*')].map(e => e.shadowRoot ? text(e.shadowRoot) : e.contentDocument ?
    text(e.contentDocument) : e.children.length || ['STYLE', 'SCRIPT'].includes(e.tagName) ? '' : e.textContent
).join(' ');
return text(document);
"""


@pytest.fixture
def address(trained):
    options = ["--logdir", trained.logs, "--host", "127.0.0.1", "--port", 0]
    with start("-m", "tensorboard.main", *options, stderr=subprocess.STDOUT) as server:
        try:
            yield next(found[0] for line in server.stdout if (found := re.search(r"http://127\.0\.0\.1:\d+/", line)))
        finally:
            server.terminate()


@pytest.fixture
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = BROWSER
    quiet = "disable-quic no-first-run disable-background-networking disable-component-update disable-sync"
    for flag in f"headless window-size=1400,900 use-angle=swiftshader enable-unsafe-swiftshader {quiet}".split():
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    with webdriver.Chrome(options, webdriver.ChromeService(DRIVER)) as driver:
        yield driver


def screenshot(browser, name):
    if folder := os.environ.get("WORD_RNN_SCREENSHOTS"):
        browser.save_screenshot(f"{folder}/{name}.png")


def points_drawn(browser):
    paths = browser.find_elements("css selector", "scalar-card line-chart .series-view svg path")
    return max((len(re.findall("[ML]", path.get_attribute("d"))) for path in paths if path.is_displayed()), default=0)


def test_the_cost_curve_and_the_projector_show(trained, address, browser):
    browser.get(f"{address}?forceSVG=true&tagFilter=epoch/cost#timeseries")
    wait_for(lambda: points_drawn(browser) == trained.summary["epochs"], 30)
    screenshot(browser, "cost")
    browser.get(f"{address}#projector")
    wait_for(
        lambda: re.search(rf"\b{trained.summary['vocab_size']}\s+24\b", browser.execute_script(PROJECTOR_TEXT)), 60
    )
    screenshot(browser, "projector")
    browser.get(f"{address}data/plugin/projector/metadata?run={trained.run.name}&name=words")
    assert "king" in browser.page_source
