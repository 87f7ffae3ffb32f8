"""Pictures of a run: a page to keep, and a live view. Both are recorders."""

from pdlang.report.live import LiveView
from pdlang.report.report import ReportFile

__all__ = ["LiveView", "ReportFile"]
