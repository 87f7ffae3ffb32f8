"""Fit models of the real machine to its logs."""

from pdlang.identify.logs import Log, read_log

__all__ = ["Log", "read_log"]
