"""Distances and contacts between bodies, at rest and in motion. Start reading at `world.py`."""
