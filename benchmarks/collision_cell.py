"""The cell of collisions.py: an NS 16 with a gripper picks from a ribbed bin, among fences, posts and tables."""

import itertools
import json
import math
from pathlib import Path

import numpy as np
import trimesh

PROGRAM = """PROGRAM demo
VAR rest, over_bin, in_bin, over_table, on_table, over_belt, on_belt : POSITION
BEGIN
  $TOOL := POS(0, 0, 260, 0, 0, 0, '')
  $LIN_SPD := 0.205
  $SPD_OPT := SPD_LIN
  rest := POS(950, 0, 1000, 0, 180, 0, '')
  over_bin := POS(900, -560, 800, 0, 180, 0, '')
  in_bin := POS(900, -560, 425, 0, 180, 0, '')
  over_table := POS(1000, 450, 800, 0, 180, 90, '')
  on_table := POS(1000, 450, 600, 0, 180, 90, '')
  over_belt := POS(100, 1050, 750, 0, 180, 45, '')
  on_belt := POS(100, 1050, 530, 0, 180, 45, '')
CYCLE
  MOVE JOINT TO over_bin
  MOVE LINEAR TO in_bin
  CLOSE HAND 1
  MOVE LINEAR RELATIVE VEC(100, -60, 0) IN BASE
  MOVE LINEAR AWAY 375
  MOVE JOINT TO over_table
  MOVE LINEAR TO on_table
  MOVE LINEAR TO over_table
  MOVE JOINT TO over_belt
  MOVE LINEAR TO on_belt
  OPEN HAND 1
  MOVE LINEAR TO over_belt
  MOVE JOINT TO rest
END demo
"""
SLIDING = """PROGRAM demo
BEGIN
  $TOOL := POS(0, 0, 260, 0, 0, 0, '')
  MOVE JOINT TO POS(800, 680, 800, 0, 180, 0, '')
CYCLE
  MOVE LINEAR TO POS(800, 680, 501, 0, 180, 0, '')
  MOVE LINEAR TO POS(1250, 680, 501, 0, 180, 90, '')
END demo
"""
GRIPPER = {"name": "gripper", "on": "flange", "box": [90, 60, 260], "at": [0, 0, 130]}
OBSTACLES = [
    {"name": "floor", "box": [5000, 5000, 100], "at": [0, 0, -50]},
    {"name": "bin", "mesh": "bin.stl", "at": [950, -600, 400]},
    {"name": "stand", "box": [700, 500, 400], "at": [950, -600, 200]},
    {"name": "table", "box": [700, 600, 30], "at": [1100, 450, 485]},
    {"name": "fixture", "box": [200, 200, 80], "at": [1000, 450, 540]},
    {"name": "belt", "box": [1200, 400, 500], "at": [-100, 1100, 250]},
    {"name": "cabinet", "box": [600, 500, 1400], "at": [-1000, -900, 700]},
    {"name": "camera", "sphere": 60, "at": [1300, -600, 1500]},
    *({"name": f"leg{x}_{y}", "cylinder": [25, 470], "at": [x, y, 235]} for x in (800, 1400) for y in (200, 700)),
    *(
        {"name": f"post{x}_{y}", "cylinder": [30, 2200], "at": [x, y, 1100]}
        for x in (-1500, 1600)
        for y in (-1300, 1500)
    ),
    *({"name": f"fence_x{x}", "box": [3, 2800, 2200], "at": [x, 100, 1100]} for x in (-1500, 1600)),
    *({"name": f"fence_y{y}", "box": [3100, 3, 2200], "at": [50, y, 1100]} for y in (-1300, 1500)),
]


def clutter(count):
    """Small boxes on the floor, the table and the belt, and in racks along the fences. Many lie below the tool."""
    places = [
        *itertools.product(range(800, 1450, 100), (200, 280, 620, 700), [525]),
        *itertools.product(range(-650, 500, 100), (930, 1200, 1270), [525]),
        *itertools.product([1520], range(-1000, 1400, 300), range(300, 1900, 300)),
        *itertools.product(range(-1000, 1400, 200), [-1220], range(300, 1900, 300)),
    ]
    assert count <= len(places)
    return [{"name": f"box{index}", "box": [50, 50, 50], "at": list(at)} for index, at in enumerate(places[:count])]


def ribbed_bin(triangles):
    """A closed surface, 600 x 400 x 300 mm with a wall of 6: a profile led around a rounded rectangle."""
    around = round(math.sqrt(triangles * 1.25))
    along = round(triangles / 2 / around) + 1
    share_and_inset = [(0, 0, 0), (0.9, 0, 0), (1, 0, 300), (1, 6, 300), (0.9, 6, 6), (0, 0, 6)]  # and the height
    steps = np.linspace(0, 5, (along - 1) // 5 * 5 + 1)
    share, inset, height = (np.interp(steps, range(6), column)[:, None] for column in np.array(share_and_inset).T)
    angles = np.arange(around) * math.tau / around
    outline = (np.cos(angles) ** 8 + np.sin(angles) ** 8) ** (-1 / 8)
    ribs = 4 * np.sin(30 * angles) * (share >= 0.9)
    x, y = ((share * side * outline - inset + ribs) * way(angles) for side, way in ((300, np.cos), (200, np.sin)))
    here = np.arange(x.size).reshape(x.shape)
    beside = np.roll(here, -1, axis=1)
    faces = [(here[:-1], beside[:-1], beside[1:]), (here[:-1], beside[1:], here[1:])]
    vertices = np.stack(np.broadcast_arrays(x, y, height), axis=-1).reshape(-1, 3)
    return trimesh.Trimesh(vertices, np.moveaxis(faces, 1, -1).reshape(-1, 3), process=False)


def write_cell(folder: Path, urdf: Path | None, more_bodies=0, bin_triangles=50_000):
    """Returns the program. Without a URDF, the arm has its built-in boxes and cylinders."""
    ribbed_bin(bin_triangles).export(folder / "bin.stl")
    shapes = f"[shapes]\nurdf = {json.dumps(str(urdf.resolve()))}\n" if urdf else ""
    (folder / "arm.toml").write_text(f'extends = "comau-ns16"\n{shapes}')
    tables = (
        "[[body]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in body.items())
        for body in (GRIPPER, *OBSTACLES, *clutter(more_bodies))
    )
    (folder / "demo.toml").write_text('robot = "arm.toml"\n' + "".join(tables))
    (folder / "demo.pdl").write_text(PROGRAM)
    return folder / "demo.pdl"
