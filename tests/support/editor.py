"""Speak to `pdlang lsp` as an editor does. It shares no code with the server."""

import json
import queue
import re
import subprocess
import sys
import threading
from pathlib import Path
from urllib.parse import unquote, urlparse

PATIENCE_S = 60


class RefusedError(Exception):
    """The server has answered with an error."""


def utf16(text):
    return len(text.encode("utf-16-le")) // 2


def position_in(text, offset):
    lines = re.split(r"\r\n?|\n", text[:offset])
    return {"line": len(lines) - 1, "character": utf16(lines[-1])}


def offset_in(text, position):
    start = [0, *(found.end() for found in re.finditer(r"\r\n?|\n", text))][position["line"]]
    return start + len(text[start:].encode("utf-16-le")[: 2 * position["character"]].decode("utf-16-le"))


def covered(text, range_):
    return text[offset_in(text, range_["start"]) : offset_in(text, range_["end"])]


def edited(text, edits):
    spans = [(*(offset_in(text, each["range"][end]) for end in ("start", "end")), each["newText"]) for each in edits]
    for start, end, new in sorted(spans, reverse=True):
        text = text[:start] + new + text[end:]
    return text


def path_of(uri):
    return Path(unquote(urlparse(uri).path))


class Editor:
    def __init__(self, capabilities=None, options=None):
        command = sys.executable, "-m", "pdlang", "lsp"
        self.server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.texts, self._versions, self._published, self._count = {}, {}, {}, 0
        self._messages = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()
        answer = self.ask("initialize", processId=None, capabilities=capabilities or {}, initializationOptions=options)
        self.capabilities = answer["capabilities"]
        self.tell("initialized")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.server.kill()
        self.server.wait()

    def tell(self, method, **params):
        self._send(method=method, params=params)

    def ask(self, method, **params):
        self._count += 1
        self._send(id=self._count, method=method, params=params or None)
        while (answer := self._receive()).get("id") != self._count:
            pass
        if "error" in answer:
            raise RefusedError(answer["error"]["message"])
        return answer["result"]

    def open(self, path, text=None):
        self.texts[path] = path.read_bytes().decode() if text is None else text
        self._count += 1
        self._versions[path] = self._count
        item = {"uri": path.as_uri(), "languageId": "pdl2", "version": self._count, "text": self.texts[path]}
        self.tell("textDocument/didOpen", textDocument=item)
        return path

    def close(self, path):
        del self.texts[path]
        self.tell("textDocument/didClose", textDocument={"uri": path.as_uri()})

    def change(self, path, start, end, new):
        """Only tells the server. `replace` also keeps the text."""
        self._count += 1
        self._versions[path] = self._count
        change = {"range": {"start": start, "end": end}, "text": new}
        document = {"uri": path.as_uri(), "version": self._count}
        self.tell("textDocument/didChange", textDocument=document, contentChanges=[change])

    def replace(self, path, old, new):
        text = self.texts[path]
        start = text.index(old)
        self.change(path, position_in(text, start), position_in(text, start + len(old)), new)
        self.texts[path] = text.replace(old, new, 1)

    def about(self, method, path, **params):
        return self.ask(f"textDocument/{method}", textDocument={"uri": path.as_uri()}, **params)

    def at(self, method, path, marked, **params):
        """`marked` is a piece of the text, with | for the cursor."""
        text = self.texts[path]
        offset = text.index(marked.replace("|", "")) + marked.index("|")
        return self.about(method, path, position=position_in(text, offset), **params)

    def diagnostics(self, path, until=lambda found: True):
        """Waits for ones of the present text that satisfy `until`."""
        while True:
            latest = self._published.get(path, {})
            if latest.get("version") == self._versions[path] and until(latest["diagnostics"]):
                return latest["diagnostics"]
            self._receive()

    def _send(self, **message):
        data = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(data), data))
        self.server.stdin.flush()

    def _receive(self):
        message = self._messages.get(timeout=PATIENCE_S)
        assert message, "the server has ended"
        assert message.get("method") != "window/showMessage", message
        if message.get("method") == "textDocument/publishDiagnostics":
            self._published[path_of(message["params"]["uri"])] = message["params"]
        return message

    def _listen(self):
        with self.server.stdout as stream:
            while head := b"".join(iter(lambda: stream.readline().strip(), b"")):
                self._messages.put(json.loads(stream.read(int(re.search(rb"Length: *(\d+)", head)[1]))))
        self._messages.put(None)
