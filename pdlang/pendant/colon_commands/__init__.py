"""The commands that start with a colon, by topic. Importing them fills the table of forms.

Each function turns its arguments into a command for the teaching service.
"""

from pdlang.pendant.colon_commands import debugging, frames, general, moving, paths, points, ports, running

__all__ = ["debugging", "frames", "general", "moving", "paths", "points", "ports", "running"]
