"""Put data into a page, so that it stays small and users' text stays text. web/common.js unpacks it."""

import base64
import json
import re
import zlib
from collections.abc import Iterable, Sequence
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from pdlang import Place, Pose
from pdlang.errors import printable
from pdlang.language.workspace import standard_library
from pdlang.report.thinning import Array

if TYPE_CHECKING:
    from pdlang import Source

LINES_PER_FILE = 10**7
_MOST_SOURCE_BYTES = 1_500_000  # of all the files, packed
_WEB = "pdlang.report.web"
_INCLUDE = re.compile(r"\{\{ ([\w.]+) \}\}")


def pose_numbers(pose: Pose) -> list[Any]:
    """The position, then the quaternion."""
    return [*pose.position, *pose.rotation]


def pose_from(numbers: Sequence[Any] | Array) -> Pose:
    x, y, z, w, i, j, k = numbers
    return Pose((x, y, z), (w, i, j, k))


def table(columns: Iterable[Any], rows: int) -> Array:
    """Stack columns, of which some may be constants."""
    return np.column_stack([np.broadcast_to(column, rows) for column in columns])


def packed(values: ArrayLike, dtype: DTypeLike = np.float32) -> dict[str, Any]:
    array = np.ascontiguousarray(values, np.dtype(dtype).newbyteorder("<"))
    return {"packed": _deflated(array.tobytes()), "as": array.dtype.name, "shape": array.shape}


def _deflated(content: bytes) -> str:
    return base64.b64encode(zlib.compress(content)).decode()


class Listings:
    """Gives each line of each file one number: `file * LINES_PER_FILE + line`, where 0 is no line."""

    def __init__(self) -> None:
        self._files: dict[Source, int] = {}

    def number(self, place: Place) -> int:
        return self._files.setdefault(place.source, len(self._files)) * LINES_PER_FILE + place.line

    def data(self) -> list[dict[str, Any]]:
        listings, room = [], _MOST_SOURCE_BYTES
        for source in self._files:
            text = source.quotable_text
            while len(content := _deflated(printable(text).encode(errors="replace"))) > room and text:
                text = text[: len(text) * 3 // 4].rpartition("\n")[0]
            room -= len(content)
            listings.append(
                {"name": source.name, "text": {"packed": content}, "isCut": text != source.quotable_text}
                | {"isStandard": Path(source.name).parent == standard_library()}
            )
        return listings


def page(name: str, data: object = None, package: str = _WEB) -> str:
    """A file of the package, with all that it names in double braces put in: from there, or else from web/."""

    def content(found: re.Match[str]) -> str:
        if found[1] == "data":
            return as_json(data).replace("<", "\\u003c")
        if found[1] == "plotly":
            return files("plotly").joinpath("package_data", "plotly.min.js").read_text("utf-8")
        return expanded(found[1])

    def expanded(file: str) -> str:
        own = files(package).joinpath(file)
        return _INCLUDE.sub(content, (own if own.is_file() else files(_WEB).joinpath(file)).read_text("utf-8"))

    return expanded(name)


def as_json(data: object) -> str:
    """A number that is not finite becomes null, since JSON has no other word for it."""
    return json.dumps(json.loads(json.dumps(data, default=np.generic.item), parse_constant=lambda _: None))
