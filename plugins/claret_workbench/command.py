"""``claret workbench``."""

import secrets
import socket
import threading
import webbrowser
from pathlib import Path

import click

from claret import InputError
from claret.cli import INPUT, Summary, command
from claret.errors import import_extra


@command()
@click.argument("folder", metavar="DIR", type=INPUT)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="[default: a free one]")
def workbench(folder: Path, no_browser: bool, port: int) -> Summary:
    """Open the scans in DIR in a browser. The server answers this computer only."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    import_extra("fastapi", "workbench")
    uvicorn = import_extra("uvicorn", "workbench")
    from claret_workbench.app import make_app

    listener, token = socket.create_server(("127.0.0.1", port)), secrets.token_urlsafe(24)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    port = listener.getsockname()[1]
    config = uvicorn.Config(make_app(folder, port, token), log_level="warning", ws="none")
    address = f"http://127.0.0.1:{port}/?token={token}"

    def serve() -> None:
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        uvicorn.Server(config).run([listener])

    return Summary({"address": address}, [address, "Ctrl-C stops the workbench."], then=serve)
