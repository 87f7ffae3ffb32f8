"""Small programs with taught points, for layout studies."""

import pdlang
from support.running import program
from support.scenes import cell_of

WALL = {"name": "wall", "box": [600, 10, 650], "at": [900, 0, 325]}
BESIDE_THE_WALL = {"a": (800, -300, 400), "b": (800, 300, 400)}


def walled(*bodies, **tables):
    return cell_of(WALL, *bodies, **tables) | {"start": [25, 0, -90, 0, 90, 0]}


def write_program(folder, statements, declarations="", **points):
    """A point is x, y, z and perhaps a configuration. Its tool points down."""
    declared = f"{declarations}\nVAR {', '.join(points)} : POSITION" if points else declarations
    (folder / "demo.pdl").write_text(program(statements, declared))
    records = (
        f"{name} POS Priv\n X: {x} Y: {y} Z: {z} A: 0 E: 180 R: 0\n CNFG: '{''.join(flags)}'\n"
        for name, (x, y, z, *flags) in points.items()
    )
    (folder / "demo.lsv").write_text("".join(records))
    return folder / "demo.pdl"


def study_of(folder, statements, declarations="", cell=None, options=None, **points):
    return pdlang.LayoutStudy(write_program(folder, statements, declarations, **points), cell=cell, **options or {})


def run_in(cell, path, cycles=None):
    controller = pdlang.Controller(cell=cell)
    controller.load(path)
    return controller.run(cycles)
