"""Shapes of bodies, and the files that hold them. Lengths are in metres."""
