"""Inverse kinematics for any arm: a closed form where its geometry has one, and else Newton's method."""
