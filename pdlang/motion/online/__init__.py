"""Motion that depends on the time as well as on the path: following a belt, and a sensor's offsets.

    planned joints -> tool pose -> plus offsets -> inverse kinematics -> limit monitor -> set-points

This runs once for each tick, after the timing. The planner keeps headroom for it (`headroom.py`), and the offsets move
only as fast as that allows (`offsets.py`). The monitor has the last word: it passes on a set-point only if the axes can
reach it and still brake inside their ranges (`monitor.py`). Start reading at `corrected.py`.

Terms
    nominal    as the queue has planned it, without offsets
    offset     what is added to the nominal pose of the tool: the belt's travel, and a sensor's shift and turn
    step       the change of an axis in one tick
"""
