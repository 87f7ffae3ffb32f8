"""TCP, against sockets of the tests' own on this computer."""

import socket
import struct
import subprocess
import sys
import time
from contextlib import ExitStack
from unittest.mock import Mock

import pytest
from support.running import ROOT, Recording, program

import pdlang

VARIABLES = "VAR f, n, m : INTEGER\nr : REAL\ns, t : STRING[40]"


class Bench:
    """A controller that is stepped, so that its peers need no threads."""

    def __init__(self, cleanup):
        self.cleanup = cleanup
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]

    def start(self, body, declarations="", attributes="", binary=False, **options):
        self.controller = self.cleanup.enter_context(pdlang.Controller(**options))
        self.done = Recording(self.controller)
        opening = f"OPEN FILE f ('NETT:', 'rw') WITH $FL_BINARY = {binary}\n"
        body = body.replace("ACCEPT", "DV_CNTRL(29, (f), PORT, '0.0.0.0')").replace("PORT", str(self.port))
        self.controller.load_source(program(opening + body, f"{VARIABLES}\n{declarations}", attributes=attributes))
        return self.done

    def also(self, body, name, declarations="", attributes=""):
        self.controller.load_source(program(body, declarations, name, attributes))

    def connect(self):
        self.controller.step(0.004)
        return self.cleanup.enter_context(socket.create_connection(("127.0.0.1", self.port), timeout=10))

    def until(self, happened):
        for _ in range(5000):
            if happened():
                return
            self.controller.step(0.004)
        raise AssertionError(f"it never happened; the screen shows {self.done.out!r}")

    def until_shown(self, text):
        self.until(lambda: text in self.done.out)


@pytest.fixture
def bench():
    with ExitStack() as cleanup:
        yield Bench(cleanup)


@pytest.fixture
def no_sockets(monkeypatch):
    """Whatever a guard does, no packet and no look-up leaves."""
    fake = Mock(**{"create_connection.side_effect": ConnectionRefusedError, "create_server.side_effect": OSError("no")})
    monkeypatch.setattr("pdlang.devices.network.socket", fake)
    return fake


def test_a_frame_may_arrive_a_byte_at_a_time(bench):
    bench.start("ACCEPT\nREAD f (n::4, s::2, r::4)\nWRITE f (n + 1, s, r * 2)", binary=True)
    client = bench.connect()
    for byte in struct.pack("<i2sf", 41, b"\r\n", 1.25):
        client.sendall(bytes([byte]))
        bench.controller.step(0.004)
    bench.done.run()
    assert client.makefile("rb").read() == struct.pack("<i2sf", 42, b"\r\n", 2.5)


@pytest.mark.parametrize("size", [1, 2, 100])
def test_text_reads_the_same_however_it_is_split(bench, size):
    bench.start("ACCEPT\nREAD f (n, r)\nREAD f (s, NL)\nREAD f (t)\nREAD f (m)\nWRITE (n, r, s, '|', t, '|', m, '.')")
    client, data = bench.connect(), "12 , 3.5 \r\nun caffè\r\n\r\n7 ".encode()
    for start in range(0, len(data), size):
        client.sendall(data[start : start + size])
        bench.controller.step(0.004)
    assert bench.done.run().out == " 12 3.500un caffè|| 7."


def test_a_client_that_has_finished_sending_still_gets_its_answer(bench):
    bench.start("ACCEPT\nREAD f (n)\nDELAY 20\nWRITE f (n * 2, NL)")
    client = bench.connect()
    client.sendall(b"21\n")
    client.shutdown(socket.SHUT_WR)
    bench.done.run()
    assert client.makefile().read() == " 42\n"


@pytest.mark.parametrize("items", ["n, m", "s"])
def test_a_message_that_a_disconnect_cuts_short_is_not_taken_for_a_whole_one(bench, items):
    bench.start(f"ACCEPT\nERR_TRAP_ON(39990)\nREAD f ({items})\nWRITE ($ERROR, $FL_STS, EOF(f)::5)")
    with bench.connect() as client:
        client.sendall(b"900 6")  # of 600
    assert bench.done.run().out == " 39990 15468 TRUE"


def test_time_outs_disconnects_and_reconnects(bench):
    body = """
        ERR_TRAP_ON(39990, 39992, 40033, 40040)
        READ f (n::4)
        WRITE ($ERROR, $FL_STS)
        $DV_TOUT := 20
        ACCEPT
        WRITE ($ERROR, $DV_STS <> 0, ' late')
        $DV_TOUT := 0
        ACCEPT
        $READ_TOUT := 20
        READ f (n::4)
        WRITE ($DV_STS, $ERROR, ' slow')
        $READ_TOUT := 0
        READ f (n::4)
        READ f (m::4)
        WRITE (n, $ERROR, $FL_STS)
        REPEAT
          DELAY 4
          WRITE f (0)
        UNTIL $ERROR = 40033
        CLOSE FILE f
        WRITE (' gone')
        DELAY 50
        OPEN FILE f ('NETT:', 'rw') WITH $FL_BINARY = TRUE
        ACCEPT
        READ f (n::4)
        WRITE (n)"""
    done = bench.start(body, binary=True)
    bench.until_shown("late")
    first = bench.connect()
    first.sendall(b"\x07\0")
    bench.until_shown("slow")
    first.sendall(b"\0\0\xff")
    first.close()
    bench.until_shown("gone")
    bench.connect().sendall(struct.pack("<i", 8))
    assert done.run().out == " 39990 15467 40040TRUE late 0 39992 slow 7 39990 15468 gone 8"


def test_a_client_program_and_a_server_program(bench):
    details = "DV4_CNTRL(27, (f), s, t, t, n, m, k, k)\nWRITE (s, m = PORT)"
    done = bench.start(f"ACCEPT\n{details}\nREAD f (n)\nWRITE f (n + 1, NL)", "k : INTEGER")
    body = f"OPEN FILE f ('NETT:', 'rw')\nDV_CNTRL(30, (f), 'localhost', {bench.port})\nWRITE f (1, NL)\nREAD f (n)"
    bench.also(body + "\nWRITE (n)", "client", VARIABLES, "NOHOLD")
    assert done.run().out == "127.0.0.1TRUE 2"


def test_a_port_in_use_and_a_server_that_is_not_there(bench):
    with socket.create_server(("127.0.0.1", bench.port)):
        assert bench.start("ERR_TRAP_ON(40040)\nACCEPT\nWRITE ($DV_STS)").run().out == " 15470"
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        done = bench.start(f"DV_CNTRL(30, (f), '127.0.0.1', {deaf.getsockname()[1]})").run(fails=True)
    assert "cannot connect to port" in done.error.message
    assert not [each for each in done.diagnostics if each.severity == "error"]


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("DV_CNTRL(29, (f), 98765)", "from 1 to 65535"),
        ("DV_CNTRL(30, (f), 80)", "cannot take these arguments"),
        ("DV_CNTRL(31, LUN_CRT)", "not a network device"),
        ("DV_CNTRL(5, 'COM1:')", "code 5 is not supported"),
        ("OPEN FILE f ('NETU:', 'rw')", "NETU: is not supported"),
    ],
)
def test_mistakes_are_named(bench, no_sockets, statement, words):
    assert words in bench.start(statement).run(fails=True).error.message


@pytest.mark.parametrize(
    "host", ["192.0.2.1", "plc.invalid", "127.0.0.1.invalid", "0.0.0.0", "", "::ffff:192.0.2.1", "::1%plc.invalid"]
)
def test_a_client_reaches_only_this_computer(bench, no_sockets, host):
    done = bench.start(f"ERR_TRAP_ON(40040)\nDV_CNTRL(30, (f), '{host}', 80)", allow_host=["other.invalid"])
    assert "--allow-host" in done.run(fails=True).error.hint
    assert not no_sockets.mock_calls


def test_the_user_may_allow_a_host(bench, no_sockets):
    bench.start("DV_CNTRL(30, (f), 'PLC.invalid', 80)", allow_host=["plc.invalid"]).run(fails=True)
    assert no_sockets.create_connection.call_args.args[0] == ("PLC.invalid", 80)


@pytest.mark.parametrize(("options", "address"), [({}, "127.0.0.1"), ({"listen": "0.0.0.0"}, "0.0.0.0")])
def test_servers_listen_on_loopback_unless_the_user_says_otherwise(bench, no_sockets, options, address):
    bench.start("ACCEPT", **options).run(fails=True)
    assert no_sockets.create_server.call_args.args[0] == (address, bench.port)


def test_a_line_without_end_is_dropped(bench):
    bench.start("ACCEPT\nERR_TRAP_ON(39990)\nREAD f (s)\nWRITE ($ERROR, $FL_STS)")
    bench.connect().sendall(b"x" * 70_000)
    assert bench.done.run().out == " 39990 0"


def test_a_peer_that_reads_nothing_blocks_only_the_writer(bench):
    bench.start(
        "ACCEPT\n$WRITE_TOUT := 30\nERR_TRAP_ON(40033)\nREPEAT\nWRITE f (''::2048)\nUNTIL $ERROR <> 0\nWRITE ('full')"
    )
    client = bench.connect()
    bench.until_shown("full")
    client.close()


def test_an_interrupt_may_close_the_unit_that_is_being_read(bench):
    handler = "CONDITION[1]:\nWHEN $DIN[1] DO\nshut\nENDCONDITION\nENABLE CONDITION[1]"
    routine = "ROUTINE shut\nBEGIN\nCLOSE FILE f\nEND shut"
    bench.start(f"ACCEPT\n{handler}\nWRITE ('in')\nERR_TRAP_ON(39991)\nREAD f (n)\nWRITE ($ERROR)", routine)
    bench.connect()
    bench.until_shown("in")
    bench.controller.ports["$DIN[1]"] = True
    assert bench.done.run().out == "in 39991"


def test_an_error_stops_only_its_program_and_the_arm(bench):
    handler = "CONDITION[1]:\nWHEN ERRORCLASS EC_PROG BY clumsy DO\nn := $THRD_ERROR\nENDCONDITION\nENABLE CONDITION[1]"
    done = bench.start(
        f"{handler}\nWAIT FOR $GO[59]\nWRITE (n)\nWAIT FOR $GO[4]+\nWRITE (' reset')\nACCEPT", "", "NOHOLD"
    )
    bench.also("MOVE TO {20, 0, -90, 0, 90, 0}\nWRITE (' arrived')", "mover")
    bench.also("DELAY 50\nWRITE (SQRT(-1))\nWRITE (' never')", "clumsy", attributes="NOHOLD")
    controller = bench.controller
    controller.step(0.3)
    stopped = controller.joints_deg
    controller.reset_alarms()
    controller.step(0.02)
    assert 0 < stopped[0] < 5
    assert (controller.joints_deg, done.out) == (stopped, " 36864 reset")
    assert [each.place.line for each in done.diagnostics if each.severity == "error"] == [4]
    controller.start()
    bench.until_shown("arrived")
    assert (controller.joints_deg[0], done.out) == (pytest.approx(20), " 36864 reset arrived")


BAD_MOVE = """MOVE TO {20, 0, -90, 0, 90, 0} ADVANCE
MOVE TO POS(9000, $FMI[1], 0, 0, 0, 0, '')
WRITE ('on')
MOVE TO {0, 5, -90, 0, 90, 0}"""


@pytest.mark.parametrize("by", ["START", "UNPAUSE"])
def test_going_on_after_an_error_names_what_is_left_out(bench, by):
    done = bench.start(BAD_MOVE)
    if by == "START":
        bench.controller.buttons.press("START", 0.02)
    else:
        bench.also("DELAY 20\nUNPAUSE demo", "boss", attributes="NOHOLD")
    [warning] = [each for each in done.run().diagnostics if each.severity == "warning"]
    assert (warning.place.line, done.out) == (8, "on")
    assert warning.message.endswith("which failed, and without 1 unfinished move from <source>:7:1")


def test_real_hardware_never_goes_on_without_a_statement_that_failed(bench):
    done = bench.start(BAD_MOVE, enable=True)
    bench.controller.buttons.press("START", 0.02)
    assert "cannot go on with real hardware" in done.run(fails=True).error.message
    assert (done.error.line, done.out, bench.controller.joints_deg[1]) == (8, "", 0)


def test_a_deadlock_is_reported_though_a_client_is_connected(bench):
    bench.start("ACCEPT\nWRITE f (1)\nWAIT gate", "gate : SEMAPHORE NOSAVE")
    client = bench.connect()
    assert "waits for a SIGNAL of gate" in bench.done.run(fails=True).error.message
    assert client.recv(2) == b" 1"


def test_a_network_device_makes_time_real_and_lifts_the_default_cycle_limit(bench):
    started_s = time.time()
    done = bench.start("CLOSE FILE f\nCYCLE\nDELAY 10\nIF $CYCLE = 12 THEN\nWRITE (CLOCK)\nRETURN\nENDIF").run()
    assert started_s - 1 <= int(done.out) <= time.time()
    assert time.time() - started_s >= 0.11


def test_the_example_server_and_its_client(bench, tmp_path):
    source = (ROOT / "programs/pick_server.pdl").read_text("utf-8").replace("5050", str(bench.port))
    bench.controller = controller = bench.cleanup.enter_context(pdlang.Controller())
    done = Recording(controller)
    controller.load_source(source)
    with bench.connect() as rude:
        rude.sendall(b"PICK 1 2 x 4\nPICK 1")
    arguments = [sys.executable, ROOT / "programs/pick_client.py", str(bench.port)]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as client:
        done.run(duration=60)
        answers = [line.partition(": ")[2] for line in client.communicate()[0].splitlines()]
    assert answers[:3] + answers[4:] == ["PLACED 1", "UNREACHABLE", "PLACED 2", "BYE"]
    assert answers[3].startswith("< 780.000, 300.000, 580.000,")
    assert done.out.startswith("PICK 1 2 x 4: WHAT")


def test_a_flood_gives_each_tick_a_bounded_amount_of_work(bench):
    bench.start("ACCEPT\nm := 0\nWHILE TRUE DO\nREAD f (n)\nm += 1\nENDWHILE")
    bench.connect().sendall(b"1\n" * 20_000)
    bench.controller.step(0.1)
    assert 500 < bench.controller.variables["m"] <= 40 * 51
