"""A program never goes on with old text in silence."""

from pathlib import Path

import pytest
from support.running import program

import pdlang
from pdlang.pendant.output import Output
from pdlang.pendant.reading import requests_in
from pdlang.teach.script import play
from pdlang.teach.service import TeachingService

LIBRARY = program(
    "", "ROUTINE say EXPORTED FROM lib GLOBAL\nROUTINE say\nBEGIN\nWRITE ('old', NL)\nEND say", name="lib"
)


@pytest.fixture
def edited():
    """Runs one script, replaces 'old' in a file, and returns the screen and the remarks of a second script."""

    def run(first, file, second):
        out, remarks = [], []
        with pdlang.Controller(debug=True) as controller:
            service = TeachingService(pdlang.Workbench(controller, "demo.pdl"), is_script=True)
            play(service, requests_in(pdlang.Source("<stdin>", first)))
            Path(file).write_text(Path(file).read_text().replace("'old'", "'new'"))
            service.replies.subscribe(Output(out.append, remarks.append).show)
            play(service, requests_in(pdlang.Source("<stdin>", second)))
        return "".join(map(str, out)), "".join(map(str, remarks))

    return run


@pytest.mark.parametrize(
    ("body", "declarations", "file"),
    [
        ("WRITE ('old', NL)", "", "demo.pdl"),
        ("say", "IMPORT 'lib'", "lib.pdl"),
        ("say", "ROUTINE say EXPORTED FROM lib", "lib.pdl"),
    ],
)
def test_an_edit_stops_run_and_is_loaded_by_a_fresh_start(edited, body, declarations, file):
    Path("lib.pdl").write_text(LIBRARY)
    Path("demo.pdl").write_text(program(f"CYCLE\n{body}\nDELAY 10", declarations))
    out, err = edited(":run 1", file, ":run 1\n:stop\n:run 1")
    assert out == "new\n"
    assert f"does not go on, because {file} has changed" in err
    assert f"{file} has changed, and is loaded again" in err


@pytest.mark.parametrize("command", [":start", ":next"])
def test_going_on_with_the_old_text_warns(edited, command):
    Path("demo.pdl").write_text(program("WRITE ('old', NL)"))
    out, err = edited(":step", "demo.pdl", command)
    assert (out, "goes on with its old text" in err) == ("old\n", True)


def test_an_edited_plant_is_named(edited):
    Path("plant.pdl").write_text("PROGRAM plant NOHOLD\nBEGIN\nWAIT FOR $DOUT[1]\nWRITE ('old')\nEND plant\n")
    Path("demo.toml").write_text('plants = ["plant"]')
    Path("demo.pdl").write_text(program("WRITE ('ran', NL)"))
    out, err = edited("DELAY 1", "plant.pdl", ":run")
    assert (out, "plant.pdl has changed, but goes on" in err) == ("ran\n", True)
