"""Poses and rotations, in metres and radians."""

from pdlang.geometry import rotations

__all__ = ["rotations"]
