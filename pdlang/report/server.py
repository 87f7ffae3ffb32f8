"""A web server for those on this computer who are given its address."""

import secrets
import threading
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, TypeAlias

from pdlang import PdlError, UsageError

Send: TypeAlias = Callable[[str, str], None]  # takes a media type and a text
Answer: TypeAlias = Callable[[str, Send], None]  # takes a path, and sends nothing if it does not know it
Obey: TypeAlias = Callable[[bytes], str]  # takes a command, and answers in JSON. It raises a PdlError at a bad one

_LONGEST_COMMAND = 4096  # bytes


class LoopbackServer(ThreadingHTTPServer):
    """Without `obey` it is read-only."""

    allow_reuse_port = False

    def __init__(self, port: int, answer: Answer, obey: Obey | None = None) -> None:
        try:
            super().__init__(("127.0.0.1", port), _RequestHandler)
        except (OSError, OverflowError) as error:
            raise UsageError(f"cannot serve the view on port {port}: {error}", hint="choose another port") from None
        self.answer, self.obey = answer, obey
        self.tickets: set[str] = set()
        self.root = f"/{secrets.token_hex(12)}/"  # loopback is open to every user of the computer
        self.url = f"http://127.0.0.1:{self.server_port}{self.root}"
        suffixes = [f":{self.server_port}", *([""] if self.server_port == 80 else [])]
        self.hosts = {name + suffix for name in ("127.0.0.1", "localhost") for suffix in suffixes}
        threading.Thread(target=self.serve_forever, args=(0.05,), name="pdlang view", daemon=True).start()

    def one_time_url(self) -> str:
        """It leads to `url` once. Other users can read a browser's command line, so the token must not be in that."""
        self.tickets.add(ticket := f"/{secrets.token_hex(12)}")
        return f"http://127.0.0.1:{self.server_port}{ticket}"

    def spend(self, ticket: str) -> bool:
        try:
            self.tickets.remove(ticket)
        except KeyError:
            return False
        return True

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class _RequestHandler(BaseHTTPRequestHandler):
    server: LoopbackServer
    timeout = 10

    def do_GET(self) -> None:
        is_own = self._is_own(needs_origin=False)
        if is_own and self.server.spend(self.path):
            self.send_response(HTTPStatus.SEE_OTHER)
            self.send_header("Location", self.server.root)
            self.end_headers()
        elif not (is_own and (path := self._path_after_token())):
            self._forbid()
        else:
            self._has_answered = False
            self.server.answer(path, self._send)
            if not self._has_answered:
                self.send_error(HTTPStatus.NOT_FOUND)

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if not (self._is_own(needs_origin=True) and self._path_after_token() == "/command"):
            self._forbid()
        elif self.server.obey is None:
            self.send_error(HTTPStatus.FORBIDDEN, explain="This page only shows")
        elif not (length.isdecimal() and int(length[:18]) <= _LONGEST_COMMAND):
            self.send_error(
                HTTPStatus.BAD_REQUEST, explain=f"A command has a length, of up to {_LONGEST_COMMAND} bytes"
            )
        else:
            try:
                answer = self.server.obey(self.rfile.read(int(length[:18])))
            except PdlError as error:
                self.send_error(HTTPStatus.BAD_REQUEST, explain=error.message)
            else:
                self._send("application/json", answer)

    def _is_own(self, needs_origin: bool) -> bool:
        """A foreign site can reach loopback through the user's browser, by a name of its own or by this address."""
        host = self.headers.get("Host", "").lower()
        allowed = [f"http://{host}"] if needs_origin else [f"http://{host}", None]
        return host in self.server.hosts and self.headers.get("Origin") in allowed

    def _path_after_token(self) -> str:
        """Empty if the token is wrong."""
        root = self.server.root
        has_token = secrets.compare_digest(self.path[: len(root)].encode(), root.encode())
        return self.path[len(root) - 1 :] if has_token else ""

    def _forbid(self) -> None:
        self.send_error(HTTPStatus.FORBIDDEN, explain="Open the whole address that pdlang has printed")

    def _send(self, media_type: str, text: str) -> None:
        self._has_answered = True
        content = text.encode()
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", f"{media_type}; charset=utf-8")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Cache-Control", "no-store")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("Referrer-Policy", "no-referrer")
        self.send_header("X-Frame-Options", "DENY")
        self.send_header("Cross-Origin-Resource-Policy", "same-origin")
        self.end_headers()
        self.wfile.write(content)

    def handle(self) -> None:
        with suppress(ConnectionError):  # the tab was closed
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        """The terminal belongs to the run."""
