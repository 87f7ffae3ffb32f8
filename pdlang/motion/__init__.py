"""From move instructions to joint set-points. Knows no PDL2.

    Move -> Leg -> blends -> Cells -> ceiling -> Profile -> set-points

The path comes first and is fixed by the moves. Timing comes second, so hold and override change only it.
"""
