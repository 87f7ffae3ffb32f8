"""`pdlang teach` in a real pseudo-terminal, read through a terminal emulator."""

import contextlib
import os
import re
import sys
import time
from pathlib import Path

import pexpect
import pyte


class Terminal:
    def __init__(self, *arguments, patience_s=60):
        self._patience_s = patience_s
        unset = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER", "NO_COLOR")
        env = {name: value for name, value in os.environ.items() if name not in unset}
        env |= {"TERM": "xterm-256color", "XDG_STATE_HOME": str(Path("state").resolve())}
        words = ["-m", "pdlang", "teach", *arguments]
        self.child = pexpect.spawn(sys.executable, words, env=env, dimensions=(40, 100), encoding="utf-8")
        self.screen = pyte.Screen(100, 40)
        self.screen.write_process_input = self.child.send
        self._stream = pyte.Stream(self.screen)
        self.see("READY")

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display)

    def see(self, pattern):
        deadline = time.monotonic() + self._patience_s
        while not (found := re.search(pattern, self.text)):
            assert time.monotonic() < deadline, self.text
            with contextlib.suppress(pexpect.TIMEOUT):
                self._stream.feed(self.child.read_nonblocking(65536, 0.1))
        return found

    def type(self, keys, then):
        self.child.send(keys)
        return self.see(then)

    def status(self):
        self.child.expect(pexpect.EOF, timeout=60)
        self.child.close()
        assert "Traceback" not in self.child.before
        return self.child.exitstatus
