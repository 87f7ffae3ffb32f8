"""What the tests of weaves and of cooperative motion share. Millimetres and degrees, on the default arm."""

from scipy.spatial.transform import Rotation

from support.motions import cartesian_fly
from support.running import down

TABLE = {"kind": "rotary", "at": [850, 0, 500], "range": [-720, 720], "speed": 90}
TWO_ARMS = {"arm2": {"base": [1700, 0, 0, 180, 0, 0]}}
UP = "POS({}, {}, {}, 180, {}, 0, '')"


def on_table(done, rows):
    turns = Rotation.from_euler("z", -done.q[rows, 6:7], degrees=True)
    return turns.apply(done.xyz[rows] - TABLE["at"])


def to(verb, point, *axes, more=""):
    auxiliary = "; ".join(f"x.AUX[{number}] := {value}" for number, value in enumerate(axes, 1))
    return f"x.POS := {down(*point)}; {auxiliary}\n{verb} TO x {more}\n"


def weave(modality=1, speed=0.02, **fields):
    fields = {"LEFT_AMP": 3, "RIGHT_AMP": 3, "LENGTH_WAVE": 10} | fields
    table = "; ".join(f"$WEAVE_TBL[2].WV_{name} := {value}" for name, value in fields.items())
    return f"{table}; $WEAVE_MODALITY := {modality}; $WEAVE_NUM := 2; {cartesian_fly(speed, distance=1)}\n"
