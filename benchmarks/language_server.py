"""How long an editor waits for `pdlang lsp`, beside checking the same file from scratch.

Each time runs from sending a keystroke through the pipe to reading the answer: on the clock, which needs an idle
machine, and as CPU time of the server. Needs Linux.
"""

import ctypes
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from measure import cpu_seconds, report

import pdlang

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.editor import Editor

TYPED = "count := count + ROUND($LIN_SPD)"
BETWEEN_KEYS_S = (0.1, 0.2, 0.1, 0.3)  # the longest lets the slower checks start, so that a key interrupts them
SCREEN = {"start": {"line": 100, "character": 0}, "end": {"line": 160, "character": 0}}
STATION = """-- Station {n}
ROUTINE station{n}(point : POSITION; depth : REAL)
VAR k : INTEGER
BEGIN
  FOR k := 1 TO {n} DO
    MOVEFLY JOINT NEAR point BY gap + {n} ADVANCE
    MOVE LINEAR TO POS(800, {n}, 400, 0, 180, 0, '')
    IF $DIN[{n}] AND (depth > {n}.5) THEN
      count := count + ROUND(depth * {n})
      WRITE ('station {n}', count, NL)
    ELSE
      $DOUT[{n}] := ON
    ENDIF
    DELAY {n}
  ENDFOR
END station{n}
"""
HEAD = "PROGRAM demo\nCONST gap = 50\nVAR pick : POSITION\n  count : INTEGER\n"


def routines(lines: int) -> str:
    numbers = range(1, lines // (STATION.count("\n") + 2) + 1)
    calls = "".join(f"  station{n}(pick, 1.0)\n" for n in numbers)
    return HEAD + "\n".join(STATION.format(n=n) for n in numbers) + f"BEGIN\n{calls}END demo\n"


def generated(lines: int) -> str:
    moves = (f"  MOVEFLY LINEAR TO POS(800, {n / 200:.3f}, 400, 0, 180, 0, '') ADVANCE\n" for n in range(lines))
    return f"{HEAD}BEGIN\n{''.join(moves)}END demo\n"


def measure(title: str, text: str, folder: Path) -> None:
    path = folder / "demo.pdl"
    # Only the slower checks find this mistake, so it shows when they have ended.
    path.write_text(text := text.replace("END demo", "  $DOUT[0] := ON\nEND demo"))
    path.with_suffix(".lsv").write_text("pick POS Priv\n X: 800 Y: 0 Z: 400 A: 0 E: 180 R: 0\n CNFG: ''\n")
    line = text[: text.index("\nBEGIN\n")].count("\n") + 2  # near the top, so that all the rest has to move
    times: dict[str, list[tuple[float, float]]] = defaultdict(list)

    def timed(what: str, work: Callable[..., object], *arguments: object, **keywords: object) -> None:
        start_s, cpu_start_s = time.perf_counter(), time.clock_gettime(server_clock.value)
        work(*arguments, **keywords)
        times[what].append((time.perf_counter() - start_s, time.clock_gettime(server_clock.value) - cpu_start_s))

    def cursor(column: int) -> dict[str, int]:
        return {"line": line, "character": column}

    def names_port(port: int, found: list[dict[str, str]]) -> bool:
        return any(f"index {port} " in each["message"] for each in found)

    with Editor() as editor:
        ctypes.CDLL(None).clock_getcpuclockid(editor.server.pid, ctypes.byref(server_clock := ctypes.c_int()))
        timed("the first diagnostics after opening", lambda: editor.diagnostics(editor.open(path)))
        editor.diagnostics(path, partial(names_port, 0))
        for asks in (False, True):
            editor.change(path, cursor(0), cursor(0), "\n")
            timed("diagnostics after Enter", editor.diagnostics, path)
            for column, key in enumerate(TYPED):
                time.sleep(BETWEEN_KEYS_S[column % len(BETWEEN_KEYS_S)])
                editor.change(path, cursor(column), cursor(column), key)
                if asks:
                    timed("completion after a keystroke", editor.about, "completion", path, position=cursor(column + 1))
                    editor.diagnostics(path)
                else:
                    timed("diagnostics after a keystroke", editor.diagnostics, path)
        for port in range(-1, -4, -1):
            editor.change(path, cursor(0), cursor(0), f"$DOUT[{port}] := ON\n")
            timed("the slower checks after a keystroke", editor.diagnostics, path, partial(names_port, port))
            timed("hover", editor.about, "hover", path, position={"line": 2, "character": 5})
            timed("colours for a screen", editor.about, "semanticTokens/range", path, range=SCREEN)
    print(f"{title}, {text.count(chr(10)):,} lines")
    for what, each in times.items():
        clock, cpu = ([1000 * seconds for seconds in column] for column in zip(*each, strict=True))
        rest = f"(at most {max(clock):.0f}); CPU {median(cpu):.0f} (at most {max(cpu):.0f}); {len(each)} times"
        report(f"  {what}", median(clock), f"ms {rest}")
    report("  pdlang.check of the same file, CPU time", 1000 * cpu_seconds(lambda: pdlang.check(path), runs=2), "ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure("Routines", routines(2000), Path(scratch))
        measure("Generated moves", generated(50_000), Path(scratch))
