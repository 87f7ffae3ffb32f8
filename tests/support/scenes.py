"""Small cells for the tests of the scene. A long thin tool keeps the arm's own shapes out of the way."""

import numpy as np

from support.running import down, load

NEEDLE = {"name": "needle", "on": "flange", "cylinder": [0.5, 300], "at": [0, 0, 150]}
TABLE = {"name": "table", "box": [400, 800, 20], "at": [800, 0, 390]}  # its top is at 400
BLANK = {"name": "blank", "box": [40, 40, 40], "at": [800, -200, 420]}
HAND = {"hand": 1, "holding": "DIN[2]"}
BELT = {"name": "belt", "at": [800, -400, 400, 0, 0, 90], "size": [800, 200], "speed": 100}  # along Y, at X = 800
OVER_THE_TABLE = [0, -0.969, -101.888, 0, 79.081, 0]  # the needle's tip is near [800, 0, 650]


def cell_of(*bodies, **tables):
    """A table that is given as one dict stands for a list of it."""
    listed = {key: [value] if isinstance(value, dict) and key != "arm2" else value for key, value in tables.items()}
    return {"tool": [0, 0, 300, 0, 0, 0], "start": OVER_THE_TABLE, "body": [NEEDLE, *bodies], **listed}


def lines(*points):
    """A joint move to the first point, and straight moves to the others. Text stands for itself."""
    kinds = iter(["JOINT"])
    return "\n".join(p if isinstance(p, str) else f"MOVE {next(kinds, 'LINEAR')} TO {down(*p)}" for p in points)


def play(cell, *points, fails=False, declarations="", **options):
    return load(lines(*points), declarations, cell=cell, **options).run(fails)


PICK = (800, -200, 470), (800, -200, 440), "CLOSE HAND 1"


def pairs(done):
    return [collision.bodies for collision in done.result.collisions]


def place_of(done, name):
    return done.result.parts[name][:3]


def tip_at(done, t_s):
    tips = (done.flange @ [0, 0, 300, 1])[:, :3]
    return [float(np.interp(t_s, done.t, column)) for column in tips.T]


def boxes_as_stl(path, *boxes):
    """Each box is given by two opposite corners."""
    import trimesh

    trimesh.util.concatenate([trimesh.creation.box(bounds=box) for box in boxes]).export(path)
    return str(path)
