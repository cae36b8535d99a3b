"""A headless browser that can reach only loopback. Set WORD_RNN_SCREENSHOTS to a folder to see its pages."""

import os
import shutil

import pytest
from selenium import webdriver

from tests.helpers import ROOT

BROWSER = shutil.which("chromium") or shutil.which("chromium-browser")
DRIVER = shutil.which("chromedriver")
needs_browser = pytest.mark.skipif(not (BROWSER and DRIVER), reason="needs chromium and chromedriver on PATH")
EXAMPLE = ROOT / "examples/browser"
needs_npm = pytest.mark.skipif(not (EXAMPLE / "node_modules").is_dir(), reason=f"run npm install in {EXAMPLE}")


def open_browser():
    options = webdriver.ChromeOptions()
    options.binary_location = BROWSER
    quiet = "disable-quic no-first-run disable-background-networking disable-component-update disable-sync"
    for flag in f"headless window-size=1400,900 use-angle=swiftshader enable-unsafe-swiftshader {quiet}".split():
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"performance": "ALL"})
    return webdriver.Chrome(options, webdriver.ChromeService(DRIVER))


def screenshot(browser, name):
    if folder := os.environ.get("WORD_RNN_SCREENSHOTS"):
        browser.save_screenshot(f"{folder}/{name}.png")
