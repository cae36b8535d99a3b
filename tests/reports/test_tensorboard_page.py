"""A real TensorBoard on loopback, in a real browser."""

import re
import subprocess

import pytest

from tests.browser import needs_browser, open_browser, screenshot
from tests.helpers import read_log, start, wait_for

pytestmark = needs_browser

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
    with open_browser() as driver:
        yield driver


def lines_in_first_chart(browser):
    """The number of points in each."""
    cards = browser.find_elements("css selector", "scalar-card")
    paths = cards[0].find_elements("css selector", "line-chart .series-view svg path") if cards else []
    return {len(re.findall("[ML]", path.get_attribute("d"))) for path in paths if path.is_displayed()}


def test_it_opens_on_both_costs_in_one_chart_and_has_a_projector(trained, address, browser):
    log = read_log(trained.run)
    browser.get(f"{address}?forceSVG=true")
    wait_for(lambda: lines_in_first_chart(browser) == {len(log), sum("valid_cost" in entry for entry in log)}, 30)
    screenshot(browser, "cost")
    browser.get(f"{address}#projector")
    wait_for(
        lambda: re.search(rf"\b{trained.summary['vocab_size']}\s+24\b", browser.execute_script(PROJECTOR_TEXT)), 60
    )
    screenshot(browser, "projector")
    browser.get(f"{address}data/plugin/projector/metadata?run={trained.run.name}&name=words")
    assert "king" in browser.page_source
