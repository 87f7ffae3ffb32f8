"""Fit models of the real machine to its logs."""

from pdlang.identify.dynamics import identify_dynamics
from pdlang.identify.excitation import excitation_program
from pdlang.identify.findings import DynamicsFit, Estimate, error_percent
from pdlang.identify.logs import Log, read_log
from pdlang.identify.plots import Panel, write_plots
from pdlang.identify.recording import Recording
from pdlang.identify.robot_file import robot_file_text
from pdlang.identify.verdicts import ExcitationError

__all__ = [
    "DynamicsFit",
    "Estimate",
    "ExcitationError",
    "Log",
    "Panel",
    "Recording",
    "error_percent",
    "excitation_program",
    "identify_dynamics",
    "read_log",
    "robot_file_text",
    "write_plots",
]
