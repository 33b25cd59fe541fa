"""The lab's HTTP server, which accepts only local requests that carry its token."""

import json
import secrets
import socket
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from nervura.diagnostics import DiagnosticCode, format_flag
from nervura.errors import NervuraError
from nervura.lab.benches import BENCHES
from nervura.lab.runs import ReportRun, RunStore, advance_run, start_run
from nervura.lab.uploads import render_upload_report
from nervura.report.rendering import create_environment, inline_scripts

type Handler = Callable[[Request], Awaitable[Response]]
type RunAction = Callable[[RunStore, dict[str, Any]], dict[str, Any]]

MAX_REQUEST_BYTES = 100_000
MAX_UPLOAD_BYTES = 20_000_000
TEMPLATE_DIRECTORY = Path(__file__).parent / "page"
SECURITY_HEADERS = {
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
}
PORT_UNAVAILABLE = DiagnosticCode(
    "port-unavailable", "Cannot listen on port {port}: {reason}. Change {@port}."
)


class LabServer:
    """A server on the loopback interface. `url` contains a random token that every request needs.

    The constructor binds the socket, to any free port if `port` is 0.
    """

    def __init__(self, port: int = 0) -> None:
        try:
            self._socket = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise NervuraError(PORT_UNAVAILABLE(port=port, reason=error.strerror)) from None
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        bound_port = self._socket.getsockname()[1]
        self._allowed_hosts = {f"127.0.0.1:{bound_port}", f"localhost:{bound_port}"}
        self._token = secrets.token_urlsafe(24)
        self._store = RunStore()
        self.url = f"http://127.0.0.1:{bound_port}/{self._token}/"
        routes = [
            self._create_route("GET", "", _serve_page),
            self._create_route("GET", "report/{run_id}", self._serve_report),
            self._create_route("POST", "table", self._handle_upload),
            self._create_route("POST", "start", partial(self._handle_run_request, start_run)),
            self._create_route("POST", "step", partial(self._handle_run_request, advance_run)),
        ]
        config = uvicorn.Config(
            Starlette(routes=routes),
            log_level="error",
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=2,
        )
        self._server = uvicorn.Server(config)

    def serve_forever(self) -> None:
        """Handle requests until SIGINT or `request_shutdown`, and then close the socket."""
        with self._socket:
            self._server.run([self._socket])

    def request_shutdown(self) -> None:
        """Make `serve_forever` return. This may be called from any thread."""
        self._server.should_exit = True

    def _is_authorized(self, request: Request) -> bool:
        """Check the token, `Host` against DNS rebinding, and `Origin` against other sites."""
        host = request.headers.get("host")
        token = request.path_params["token"].encode(errors="replace")
        return (
            host in self._allowed_hosts
            and request.headers.get("origin") in (None, f"http://{host}")
            and secrets.compare_digest(token, self._token.encode())
        )

    def _create_route(self, method: str, path: str, handler: Handler) -> Route:
        """Wrap `handler` with authorization, the security headers, and errors as JSON."""

        async def handle_request(request: Request) -> Response:
            if not self._is_authorized(request):
                return PlainTextResponse("Forbidden. Open the URL that `nervura lab` printed.", 403)
            try:
                response = await handler(request)
            except NervuraError as error:
                response = JSONResponse({"error": str(error)})
            response.headers.update(SECURITY_HEADERS)
            return response

        return Route("/{token}/" + path, handle_request, methods=[method])

    async def _serve_report(self, request: Request) -> Response:
        return HTMLResponse(self._store.get_run(request.path_params["run_id"], ReportRun).html)

    async def _handle_upload(self, request: Request) -> Response:
        content = await _read_body(request, MAX_UPLOAD_BYTES)
        file_name = request.query_params.get("name", "")
        try:
            html = await run_in_threadpool(render_upload_report, content, file_name)
        except NervuraError as error:
            # The upload tab has no options, so the remedy is a flag of `nervura map`.
            raise NervuraError(error.format(format_flag)) from None
        run_id = self._store.add_run(ReportRun(html), request.query_params.get("run_id"))
        return JSONResponse({"run_id": run_id})

    async def _handle_run_request(self, action: RunAction, request: Request) -> Response:
        body = await _read_body(request, MAX_REQUEST_BYTES)
        try:
            arguments = dict(json.loads(body))
        except ValueError, TypeError, RecursionError:
            raise NervuraError("The request body must be a JSON object.") from None
        frame = await run_in_threadpool(action, self._store, arguments)
        return Response(serialize_frame(frame), media_type="application/json")


def serialize_frame(frame: dict[str, Any]) -> str:
    """Encode a frame as JSON. Dataclasses go through `vars`, as `asdict` copies every point."""
    return json.dumps(frame, default=vars, allow_nan=False, separators=(",", ":"))


async def _serve_page(request: Request) -> Response:
    template = create_environment(TEMPLATE_DIRECTORY).get_template("lab.html")
    html = template.render(
        benches=[bench.serialize_declaration() for bench in BENCHES.values()],
        max_upload_bytes=MAX_UPLOAD_BYTES,
        **inline_scripts("ui", "lab"),
    )
    return HTMLResponse(html)


async def _read_body(request: Request, max_bytes: int) -> bytes:
    """Read the request's body, and raise as soon as it exceeds `max_bytes`."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > max_bytes:
            raise NervuraError(
                f"The request body exceeds the limit of {max_bytes:,} bytes. "
                "For a large table, use `nervura map`."
            )
    return bytes(body)
