"""Arms: their geometry, limits and kinematics."""
