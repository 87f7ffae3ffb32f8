"""The quick set. PDLANG_RANDOM_MOVES=50000 makes it the long one."""

import itertools
import os
from collections import Counter

from support.motions import LAWS
from support.random_tracking import run_random_tracking

ROBOTS = ["comau-six", "comau-nj220", "ur5e", "comau-racer3", "scara", "comau-ns12", "gantry"]
MOVES = int(os.environ.get("PDLANG_RANDOM_MOVES", "60"))
LAPS = 1 if MOVES < 1000 else 10  # each is disturbed at other places, and reading a program costs as much as one lap


def test_random_tracking_keeps_every_limit():
    made, worst_mm, endings = 0, 0.0, Counter()
    for seed in itertools.count():
        outcome = run_random_tracking(ROBOTS[seed % len(ROBOTS)], seed, laps=LAPS, time_law=LAWS[seed % len(LAWS)])
        made, worst_mm = made + outcome.moves_made, max(worst_mm, outcome.worst_miss_mm)
        endings[outcome.gave_up or "finished"] += 1
        if made >= MOVES:
            break
    print(f"{made} moves; targets on the belt missed by {worst_mm:.4f} mm at most; {dict(endings)}")
    assert endings["finished"]
