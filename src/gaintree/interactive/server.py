"""Serves a session to a browser on this machine, and to nobody without the address."""

import secrets
import socket
from collections.abc import Awaitable, Callable

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from gaintree.errors import GaintreeError
from gaintree.interactive.bundle import asset, module_for
from gaintree.interactive.session import Session

_LOOPBACK = "127.0.0.1"
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'; form-action 'none'",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
}


class Server:
    """It listens from the moment that it is made, and answers once it runs."""

    def __init__(self, session: Session, port: int = 0) -> None:
        self._session = session
        try:
            self._socket = socket.create_server((_LOOPBACK, port))
        except (OSError, OverflowError) as failure:
            raise GaintreeError(
                f"Cannot listen on port {port}: {failure}. Change `port`."
            ) from None
        # Otherwise a small answer waits 40 ms for the acknowledgement of its headers.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._host = f"{_LOOPBACK}:{self._socket.getsockname()[1]}"
        self._token = secrets.token_urlsafe(24)
        self.url = f"http://{self._host}/{self._token}/"
        routes = [
            Route("/{token}/", self._page),
            Route("/{token}/workbench.js", self._script),
            Route("/{token}/ask", self._ask, methods=["POST"]),
        ]
        app = Starlette(routes=routes, middleware=[Middleware(BaseHTTPMiddleware, self._guard)])
        config = uvicorn.Config(app, log_level="warning", lifespan="off", ws="none")
        self._server = uvicorn.Server(config)

    def run(self) -> None:
        """Until Ctrl-C, or `stop` from another thread."""
        self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True

    async def _guard(
        self, request: Request, go_on: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        """Another site could reach this port by a name of its own, or from its own page."""
        origin = f"http://{self._host}"
        token = request.scope["path"].removeprefix("/").partition("/")[0]
        is_allowed = (
            request.headers.get("host") == self._host
            and request.headers.get("origin", origin) == origin
            and secrets.compare_digest(token.encode(), self._token.encode())
        )
        if not is_allowed:
            return PlainTextResponse("Open the address that gaintree printed.", 403, _HEADERS)
        response = await go_on(request)
        response.headers.update(_HEADERS)
        return response

    async def _page(self, _: Request) -> Response:
        return HTMLResponse(asset("index.html"))

    async def _script(self, _: Request) -> Response:
        return Response(module_for("browser"), media_type="text/javascript")

    async def _ask(self, request: Request) -> Response:
        answer = await run_in_threadpool(self._session.answer, await request.body())
        return Response(answer, media_type="application/json")
