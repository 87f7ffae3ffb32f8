"""Users' text for a page of plots."""

import html

from pdlang.errors import printable


def plotly_text(text: str) -> str:
    """Safe in the page and in a plot's labels, where plotly reads tags too."""
    return html.escape(printable(text), quote=False)
