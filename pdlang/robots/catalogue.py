"""Find and read robots: the built-in arms, and the user's own robot files and URDFs."""

import os
import re
from dataclasses import replace
from pathlib import Path

from pdlang.errors import PdlError, Source, UsageError, did_you_mean
from pdlang.robots.draft import Draft
from pdlang.robots.robot import Robot
from pdlang.robots.tables import RobotFile
from pdlang.robots.xacro_names import is_xacro, refuse_xacro, split_arguments
from pdlang.text import decode_toml, place_of_key, read_source

DEFAULT_ROBOT = "comau-six"

_BUILT_IN = Path(__file__).with_name("data")
_WITH_TIP = re.compile(r"(.+\.(?:urdf|xml|xacro)):(.+)", re.IGNORECASE)
_MOST_FILES = 16


def robot_names() -> list[str]:
    return sorted(path.stem for path in _BUILT_IN.glob("*.toml"))


def load_robot(name_or_file: str | Path = DEFAULT_ROBOT, named_by: Source | None = None) -> Robot:
    """A built-in arm by its name, a robot file, or a URDF. `arm.urdf:tool0` names the tip link.

    `named_by` is the file that asks for the robot, if the user does not. Only the user may name a xacro file, which
    takes arguments as in `arm.urdf.xacro name:=value`.
    """
    name, arguments = split_arguments(str(name_or_file))
    path, tip = _find(name, Path())
    sources = [_source_of(path, named_by)]
    try:
        if is_xacro(path):
            sources[0] = _expanded(sources[0], arguments)
        draft = _read(sources, tip, None)
        own_shapes = [source for _, source, _ in draft.shapes.layers if Path(source.name).parent != _BUILT_IN]
        draft.shapes = draft.shapes._replace(is_built_in=not own_shapes and not draft.shapes.urdf)
        robot = draft.finish(Path(path.stem).stem if is_xacro(path) else path.stem, sources[0])
        if own_shapes:
            robot.make_linkage()  # so that a misspelt link is reported now
    except PdlError as error:
        if any(source.is_private for source in sources) and not (error.place and error.place.source.is_private):
            error.hint = ""  # it may list the links or joints of the private file
        raise
    return replace(robot, files=(path.absolute(), *(Path(source.name).absolute() for source in sources[1:])))


def urdf_of_xacro(name: str, folder: Path) -> str:
    """The text of the URDF, for a file in `folder`. `name` is as for `load_robot`."""
    name, arguments = split_arguments(name)
    path = _find(name, Path())[0]
    if not is_xacro(path):
        raise UsageError(f"{name} is not a xacro file")
    return _expanded(read_source(path), arguments, folder).text


def _expanded(source: Source, arguments: dict[str, str], folder: Path | None = None) -> Source:
    from pdlang.robots.xacro_files import expand_xacro  # its libraries are slow to import

    return expand_xacro(source, arguments, folder)


def _source_of(path: Path, named_by: Source | None) -> Source:
    if named_by:
        refuse_xacro(path)
    return read_source(path, None if path.parent == _BUILT_IN else named_by)


def _find(name: str, folder: Path) -> tuple[Path, str | None]:
    if name.lower() in robot_names():
        return _BUILT_IN / f"{name.lower()}.toml", None
    path = folder / name
    if with_tip := _WITH_TIP.fullmatch(name):
        return folder / with_tip[1], with_tip[2]
    if not path.suffix and not os.path.isfile(path):  # noqa: PTH113 - Path raises for a name that is too long
        hint = did_you_mean(path.name, robot_names()) or "`pdlang robots` lists the arms"
        raise UsageError(f"there is no robot called {name}", hint=hint)
    return path, None


def _is_urdf(source: Source) -> bool:
    return source.name.lower().endswith(".urdf") or source.text.lstrip().startswith("<")


def _read(sources: list[Source], tip: str | None, root: str | None) -> Draft:
    """Read the last of `sources`, and append the files that it extends."""
    source = sources[-1]
    if _is_urdf(source):
        return _read_urdf(source, tip, root)
    file = decode_toml(source, RobotFile)
    parent = extended = None
    if file.extends is not None:
        try:
            if len(sources) == _MOST_FILES:
                raise PdlError("robot files extend each other in a circle")
            path, tip = _find(file.extends, Path(source.name).parent)
            extended = _source_of(path, source)
        except PdlError as error:
            raise PdlError(f"extends: {error.message}", place_of_key(source, "extends"), error.hint) from None
        sources.append(extended)
        parent = _read(sources, file.tip or tip, file.root)
    for key in ("tip", "root"):
        if getattr(file, key) and not (extended and _is_urdf(extended)):
            raise PdlError(f"{key}: only a file that extends a URDF can name a link", place_of_key(source, key))
    return Draft.of(file, source, parent)


def _read_urdf(source: Source, tip: str | None, root: str | None) -> Draft:
    from pdlang.robots.urdf import read_urdf  # its libraries are slow to import

    return read_urdf(source, tip, root)
