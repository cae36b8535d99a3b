"""The page in a real browser, served from this process."""

import threading
from contextlib import contextmanager

from selenium.webdriver import ActionChains, Keys

from tests.helpers import as_language_model, wait_for
from word_rnn.play.answers import Answers
from word_rnn.play.server import listen


@contextmanager
def serving(model, mix="counts", port=0):
    """The model's network is untrained, so its counts must do the talking."""
    with listen(Answers(as_language_model(model, mix), model.reader), port) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


class Page:
    def __init__(self, browser, address):
        self.browser = browser
        self.address = address
        self.reload()

    def reload(self):
        self.browser.get(self.address)
        wait_for(lambda: self.find("#colours span") or self.remark, 30)

    def find(self, selector):
        return self.browser.find_elements("css selector", selector)

    def read(self, selector, name="textContent"):
        script = "return [...document.querySelectorAll(arguments[0])].map(element => element[arguments[1]])"
        return self.browser.execute_script(script, selector, name)

    @property
    def text(self):
        return self.read("#text", "value")[0]

    @property
    def remark(self):
        return self.read("#remark")[0]

    def type(self, *keys):
        """Into whatever has the keyboard."""
        ActionChains(self.browser).send_keys(*keys).perform()

    def control(self, *keys):
        self.browser.switch_to.active_element.send_keys(Keys.CONTROL, *keys)

    def start_with(self, text):
        self.find("#text")[0].send_keys(Keys.CONTROL, "a", Keys.NULL, text)
        wait_for(lambda: self.read("#colours") == [text], 30)

    def click(self, selector):
        """As soon as it is there. The words on offer are replaced at any moment, so the browser finds it."""
        script = "const found = document.querySelector(arguments[0]); found?.focus(); found?.click(); return !!found"
        wait_for(lambda: self.browser.execute_script(script, selector), 30)

    def until_text(self, text):
        wait_for(lambda: self.text == text, 30)

    def until_written(self):
        wait_for(lambda: self.read("#sentence", "disabled") == [False], 30)
        return self.text

    def write_sentence(self):
        self.click("#sentence")
        return self.until_written()

    @contextmanager
    def slowed(self):
        fast = {"offline": False, "latency": 0, "downloadThroughput": -1, "uploadThroughput": -1}
        self.browser.execute_cdp_cmd("Network.emulateNetworkConditions", fast | {"latency": 700})
        try:
            yield
        finally:
            self.browser.execute_cdp_cmd("Network.emulateNetworkConditions", fast)
