"""Lets in only the page that the command opened, on this computer."""

import secrets
from collections.abc import Awaitable, Callable

import attrs
from fastapi import Request, Response
from fastapi.responses import PlainTextResponse

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@attrs.frozen
class Guard:
    """The page is ``/?token=TOKEN`` and all else lies under ``/TOKEN/``.

    There is no cookie, which the browser would hand to every other server on this computer.
    """

    port: int
    token: str

    def refusal(self, request: Request) -> str | None:
        """Why a request is not let in."""
        host, path = request.headers.get("host"), request.scope["path"]
        if host not in (f"127.0.0.1:{self.port}", f"localhost:{self.port}"):
            return "The workbench answers only at 127.0.0.1."
        if request.headers.get("origin") not in (None, f"http://{host}"):
            return "The workbench takes no requests from other pages."
        shown = request.query_params.get("token", "") if path == "/" else path[1:].split("/")[0]
        if not secrets.compare_digest(shown.encode(), self.token.encode()):
            return "Open the address that `claret workbench` printed, with its token."
        return None

    async def __call__(
        self, request: Request, proceed: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        cause = self.refusal(request)
        response = PlainTextResponse(cause, 403) if cause else await proceed(request)
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response
