"""Find ROS packages, and the meshes in them, without ROS."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pdlang.errors import PdlError, Place

_LEVELS_UP = 5  # from urdf/ in a package, in a group of packages, in a repository, to the src/ of a workspace
_LARGEST_MANIFEST = 2**16
_PACKAGE_URI = re.compile(r"(?:package|model)://([^/]+)/+(.+)")
_NAME = re.compile(r"<name>\s*([^<\s]+)\s*</name>")


def find_mesh(written: str, place: Place) -> Path:
    """The file that a URDF or a robot file names at `place`. It may be missing, unless it is in a package."""
    folder = Path(place.source.name).parent
    uri = _PACKAGE_URI.fullmatch(written.replace("\\", "/"))
    if not uri:
        if "://" in (path := written.removeprefix("file://")):
            raise PdlError(f"the mesh {written} is not on this computer", place, "download it, and name the file")
        # Exporters often write the path from the top of the package, and the URDF into a folder of it.
        return next((each for each in (folder / path, folder / ".." / path) if os.path.isfile(each)), folder / path)  # noqa: PTH113
    package, inside = uri.groups()
    home = next((path for name, path in packages_around(folder) if name == package), None)
    # A package that was copied out of its workspace may have lost its name.
    candidates = [*([home] if home else []), *_upwards(folder)]
    found = next((each / inside for each in candidates if os.path.isfile(each / inside)), None)  # noqa: PTH113
    if found or home:
        return found or candidates[0] / inside
    hint = f"put the folder {package} around or beside this file's, or name what holds it in ROS_PACKAGE_PATH"
    raise PdlError(f"cannot find the package of the mesh {written}", place, hint)


def packages_around(folder: Path) -> Iterator[tuple[str, Path]]:
    """The name and the folder of each package near `folder`, nearest first, and then of those that ROS would find."""
    upwards = _upwards(folder)
    for above in upwards:
        yield from _declared(above, "package.xml")
    for above in upwards:
        yield above.name, above
    installed = [Path(prefix, "share") for prefix in _search_path("AMENT_PREFIX_PATH")]
    for above in [*upwards, *map(Path, _search_path("ROS_PACKAGE_PATH")), *installed]:
        for pattern in ("package.xml", "*/package.xml", "*/*/package.xml"):
            yield from _declared(above, pattern)
        yield from ((child.name, child) for child in sorted(above.glob("*/")))


def _upwards(folder: Path) -> list[Path]:
    real = folder.resolve()
    return [above for above in (real, *real.parents)[:_LEVELS_UP] if above.name]


def _search_path(variable: str) -> list[str]:
    return [entry for entry in os.environ.get(variable, "").split(os.pathsep) if entry]


def _declared(folder: Path, pattern: str) -> Iterator[tuple[str, Path]]:
    for manifest in sorted(filter(os.path.isfile, folder.glob(pattern))):
        with suppress(OSError), manifest.open(errors="replace") as file:
            if name := _NAME.search(file.read(_LARGEST_MANIFEST)):
                yield name[1], manifest.parent
