"""Poses and rotations, in metres and radians."""
