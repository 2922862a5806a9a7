"""Headless Chromium. ``python -m tests.browser page.html shot.png`` takes a screenshot."""

import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]


def executable():
    return shutil.which("chromium") or shutil.which("chromium-browser")


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        running = playwright.chromium.launch(executable_path=executable(), args=QUIET)
        yield running
        running.close()


def open_offline(browser, path):
    """A page showing a file, after checking that it asks for nothing else and has no errors."""
    page, problems = browser.new_page(viewport={"width": 1100, "height": 800}), []
    address = Path(path).resolve().as_uri()
    page.on("request", lambda request: request.url == address or problems.append(request.url))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("console", lambda message: message.type != "error" or problems.append(message.text))
    page.goto(address)
    assert not problems
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    return page


if __name__ == "__main__":
    with chromium() as running:
        open_offline(running, sys.argv[1]).screenshot(path=sys.argv[2], full_page=True)
