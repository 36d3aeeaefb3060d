"""The live page's server. Every address begins with the token, and no cookie is set."""

from __future__ import annotations

import json
import logging
import os
import re
import secrets
import socket
import threading
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

import uvicorn
from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError

from focusgraph_ros.core.errors import FocusGraphError, InputError
from focusgraph_ros.settings import Settings
from focusgraph_ros.store.database import Store
from focusgraph_ros.web.contents import Contents
from focusgraph_ros.web.robot import Robot
from focusgraph_ros.web.routes import routes

TOKEN_VARIABLE = "FOCUSGRAPH_TOKEN"
MAX_REQUEST_BYTES = 4 * 10**6
HEADERS = {
    "Cache-Control": "no-store",  # or a browser would keep the pictures that the robot has forgotten
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@contextmanager
def serving(store: Store, settings: Settings, robot: Robot) -> Iterator[str]:
    """Serve on a thread until the block ends. Gives the link."""
    token = os.environ.get(TOKEN_VARIABLE) or secrets.token_urlsafe(18)
    if not re.fullmatch(r"[\w-]{16,}", token, re.ASCII):
        raise InputError(f"{TOKEN_VARIABLE} must be at least 16 letters, digits, - or _.")
    host, port, is_v6 = settings.web.host, settings.web.port, ":" in settings.web.host
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if is_v6 else socket.AF_INET)
    except OSError as error:
        raise InputError(
            f"Can't listen on {host}, port {port} ({error.strerror}); set web.host or web.port."
        ) from None
    app = _guarded(routes(Contents(store, settings), robot), token)
    config = uvicorn.Config(app, log_config=None, access_log=False, ws="none", timeout_graceful_shutdown=1)
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    name = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if is_v6 else host
    link = f"http://{name}:{listener.getsockname()[1]}/{token}/"
    thread.start()
    try:
        yield link
    finally:
        log = logging.getLogger("uvicorn.error")  # a question that is cut short is no fault
        log.disabled = server.should_exit = True
        thread.join()
        log.disabled = False


def _guarded(router: APIRouter, token: str) -> FastAPI:
    app = FastAPI(openapi_url=None, telemetry={"auto_configure": False})
    app.include_router(router, prefix=f"/{token}")

    @app.middleware("http")
    async def guard(request: Request, go_on: Callable[[Request], Awaitable[Response]]) -> Response:
        response = _refusal(request, token) or await go_on(request)
        response.headers.update(HEADERS)
        return response

    @app.exception_handler(FocusGraphError)
    def failed(_: Request, error: FocusGraphError) -> Response:
        return _said(400 if isinstance(error, InputError) else 503, str(error))

    @app.exception_handler(RequestValidationError)
    def malformed(_: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        return _said(400, f"{json.dumps(first['loc'][-1])}: {first['msg']}.")

    return app


def _refusal(request: Request, token: str) -> Response | None:
    headers, (given, _, rest) = request.headers, request.scope["path"][1:].partition("/")
    if not secrets.compare_digest(given.encode(errors="replace"), token.encode()):
        return _said(403, "This link is wrong or old. Open the one that `focusgraph serve` printed.")
    # Browsers say where a request comes from; on plain HTTP to another machine, only by its origin.
    is_own = urlsplit(headers.get("origin", str(request.base_url))).netloc == headers.get("host")
    if rest and headers.get("sec-fetch-site", "none" if is_own else "") not in ("same-origin", "none"):
        return _said(403, "Another site's page may not call this one.")
    if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
        return _said(413, f"A request must give its length, which is at most {MAX_REQUEST_BYTES} bytes.")
    return None


def _said(status: int, message: str) -> Response:
    return Response(message.encode(errors="replace"), status, media_type="text/plain")
