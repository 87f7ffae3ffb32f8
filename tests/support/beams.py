"""Cells with a beam, and what their runs record."""

import numpy as np

from support.running import load

STRIP = {"mass_kg": 1.2, "length_mm": 700, "frequency_hz": 3, "bends": "y"}


def keys(values):
    return "".join(f"{key} = {value!r}\n" for key, value in values.items())


def run_in_cell(folder, cell, body, backend="dynamic", fails=False, **options):
    (folder / "cell.toml").write_text(cell, "utf-8")
    return load(body, cell=folder / "cell.toml", backend=backend, **options).run(fails)


def sideways(mm=400, rest_ms=2000):
    settings = "$SPD_OPT := SPD_LIN\n$LIN_SPD := 0.5\n$ARM_ACC_OVR := 40\n$ARM_DEC_OVR := 40"
    return f"{settings}\nDELAY 100\nMOVE LINEAR RELATIVE VEC(0, {mm}, 0) IN BASE\nDELAY {rest_ms}"


def channel(done, name):
    return np.concatenate([block.arms[0].feedback.channels[name] for block in done.blocks])


def ringing(done):
    """The force after the last move."""
    return channel(done, "wrist_fy")[np.flatnonzero(done.line)[-1] + 3 :]
