"""A slow workbench, and a user who takes a human's time."""

import asyncio
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import uvicorn
from playwright.sync_api import expect

from claret_workbench.app import make_app

expect.set_options(timeout=60_000)

HOLD_MS, PAUSE_MS = 100, 40
LAPTOP = {"width": 1366, "height": 768}
SMALL = {"grid": (10, 12, 2), "points": 256}
SHORTER_POLLS = """const later = setTimeout;
window.setTimeout = (work, ms, ...more) => later(work, ms === 1000 ? 150 : ms, ...more);"""


@contextmanager
def serving(folder):
    """The command, in a process of its own."""
    command = [sys.executable, "-m", "claret", "workbench", folder, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            process.address = process.stdout.readline().strip()
            yield process
        finally:
            process.kill()


@contextmanager
def slow_server(folder, delay_s=0.05):
    """In this process. Each answer is held back by `delay_s`, which a test may change."""
    listener = socket.create_server(("127.0.0.1", 0))
    port = listener.getsockname()[1]
    app = make_app(folder, port, "token")

    async def slowly(scope, receive, send):
        async def send_late(message):
            if message["type"] == "http.response.start" and "/api/" in scope["path"]:
                await asyncio.sleep(site.delay_s)
            await send(message)

        await app(scope, receive, send_late)

    def stop():
        server.should_exit = True
        thread.join()

    server = uvicorn.Server(uvicorn.Config(slowly, log_level="warning", ws="none", lifespan="off"))
    thread = threading.Thread(target=server.run, args=[[listener]])
    address = f"http://127.0.0.1:{port}/?token=token"
    site = SimpleNamespace(address=address, delay_s=delay_s, stop=stop)
    thread.start()
    try:
        yield site
    finally:
        stop()


def open_page(browser, server, wait=True):
    """Once the first scan shows. `page.faults` collects errors and requests to other hosts."""
    page = browser.new_page(viewport=LAPTOP)
    page.faults, own = [], (server.address.partition("/?")[0], "data:", "blob:")
    page.on("pageerror", lambda error: page.faults.append(str(error)))
    page.on(
        "request", lambda request: request.url.startswith(own) or page.faults.append(request.url)
    )
    page.set_default_timeout(60_000)
    page.add_init_script(SHORTER_POLLS)
    page.goto(server.address)
    if wait:
        shown(page)
    return page


def shown(page):
    page.locator("#lacking", has_not_text="Loading").wait_for(state="attached")


def tap(page, *keys):
    for key in keys:
        page.keyboard.press(key, delay=PAUSE_MS)


def press(page, *keys):
    """Press keys, and wait until their changes are confirmed."""
    tap(page, *keys)
    page.locator("#status.good:text-is('Saved')").wait_for()


def click(page, text, within="body"):
    """Hold a button down as long as a hand does."""
    page.locator(within).locator("button", has_text=text).first.click(delay=HOLD_MS)


def says(page, selector, text):
    """`wait_for` looks more often than `expect`, but ignores the letter case."""
    page.locator(selector, has_text=text).wait_for(state="attached")
    expect(page.locator(selector)).to_contain_text(text)


def saved_file(page, text, path):
    with page.expect_download() as download:
        click(page, text, "main")
    download.value.save_as(path)
    return path
