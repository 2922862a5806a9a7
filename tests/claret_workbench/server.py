"""A workbench in a process of its own, and a page on it."""

import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import expect

expect.set_options(timeout=120_000)


@contextmanager
def serving(folder):
    command = [sys.executable, "-m", "claret", "workbench", folder, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            process.address = process.stdout.readline().strip()
            yield process
        finally:
            process.kill()


def open_page(browser, server):
    """Once the first scan shows. `page.faults` collects errors and requests to other hosts."""
    page = browser.new_page(viewport={"width": 1400, "height": 860})
    page.faults, own = [], (server.address.partition("/?")[0], "data:", "blob:")
    page.on("pageerror", lambda error: page.faults.append(str(error)))
    page.on(
        "request", lambda request: request.url.startswith(own) or page.faults.append(request.url)
    )
    page.goto(server.address)
    expect(page.locator("#voxel")).to_contain_text("Voxel")
    return page


def press(page, *keys):
    """Press keys, and wait until their changes are confirmed."""
    for key in keys:
        page.keyboard.press(key)
    expect(page.locator("#status")).to_have_text("Saved")
