"""Axis controllers, and the simulated arm that they drive."""
