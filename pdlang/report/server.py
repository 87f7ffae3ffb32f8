"""A read-only web server that only this computer's own pages can use."""

import threading
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, TypeAlias

from pdlang import UsageError

Answer: TypeAlias = Callable[[str], tuple[str, str] | None]  # from a path to a media type and a text


class LoopbackServer(ThreadingHTTPServer):
    allow_reuse_port = False

    def __init__(self, port: int, answer: Answer) -> None:
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except (OSError, OverflowError) as error:
            raise UsageError(f"cannot serve the view on port {port}: {error}", hint="choose another port") from None
        self.answer = answer
        self.url = f"http://127.0.0.1:{self.server_port}/"
        suffixes = [f":{self.server_port}", *[""] * (self.server_port == 80)]
        self.hosts = {name + suffix for name in ("127.0.0.1", "localhost") for suffix in suffixes}
        threading.Thread(target=self.serve_forever, args=(0.05,), name="pdlang view", daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: LoopbackServer
    timeout = 10

    def do_GET(self) -> None:
        # A foreign site can reach loopback through the user's browser, by a name of its own or by this address.
        host = self.headers.get("Host", "").lower()
        if host not in self.server.hosts or self.headers.get("Origin", f"http://{host}") != f"http://{host}":
            self.send_error(HTTPStatus.FORBIDDEN, explain=f"The view answers only at {self.server.url}")
            return
        answer = self.server.answer(self.path)
        if answer is None:
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        content = answer[1].encode()
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", f"{answer[0]}; charset=utf-8")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Cache-Control", "no-store")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("X-Frame-Options", "DENY")
        self.send_header("Cross-Origin-Resource-Policy", "same-origin")
        self.end_headers()
        self.wfile.write(content)

    def handle(self) -> None:
        with suppress(ConnectionError):  # the tab was closed
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        """The terminal belongs to the run."""
