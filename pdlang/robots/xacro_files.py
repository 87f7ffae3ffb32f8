"""Expand a xacro file without ROS. A xacro file can run any Python, so only the user may name one."""

import glob
import io
import os
import re
from contextlib import redirect_stderr, suppress
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

from xacrodoc import XacroDoc, packages

from pdlang.errors import PdlError, Place, Source
from pdlang.robots.ros_packages import find_mesh, packages_around
from pdlang.robots.xacro_names import EXPANDED

_LOST_INCLUDE = re.compile(r'filename spec "(.*)" matched no files')


def expand_xacro(source: Source, arguments: dict[str, str], folder: Path | None = None) -> Source:
    """The URDF. With a `folder` in which it will be saved, it names its meshes from there."""
    document = _expanded(source, arguments)
    for mesh in document.getElementsByTagName("mesh") if folder else ():
        with suppress(PdlError, ValueError):  # it is missing, or on another drive: its name stays as it is
            path = find_mesh(mesh.getAttribute("filename"), Place(source))
            mesh.setAttribute("filename", Path(os.path.relpath(path.resolve(), folder and folder.resolve())).as_posix())
    lines = filter(str.strip, document.toprettyxml(indent="  ").splitlines(keepends=True))
    urdf = Source(source.name + EXPANDED, "".join(lines))
    urdf.folder, urdf.is_private = source.folder, source.is_private
    return urdf


def _expanded(source: Source, arguments: dict[str, str]) -> Any:
    path = Path(source.name).absolute()
    packages.reset()
    packages.update_package_cache(dict(reversed(list(packages_around(path.parent)))))
    # As an included file it keeps its folder, from which its own includes are found.
    include = escape(glob.escape(str(path)), {'"': "&quot;"})
    try:
        with redirect_stderr(io.StringIO()) as warnings:  # most warnings are of old styles
            expanded = XacroDoc.from_includes([include], subargs=dict(arguments), resolve_packages=False)
    except Exception as error:  # the file's expressions may raise anything
        cause = " ".join(str(error).split())[:400] or type(error).__name__
        raise PdlError(f"the xacro file cannot be expanded: {cause}", Place(source), _hint(cause, source)) from None
    if lost := _LOST_INCLUDE.search(warnings.getvalue()):  # or the arm would lack a part, and nothing would say so
        hint = "to xacro, each of * ? and [ in a path is a wildcard"
        raise PdlError(f"the xacro file includes {lost[1]}, which matches no file", Place(source), hint)
    expanded.dom.documentElement.setAttribute("name", arguments.get("name", path.name.partition(".")[0]))
    return expanded.dom


def _hint(cause: str, source: Source) -> str:
    if "Package not found" in cause:
        return "put that package beside this file's, or name the folder that holds it in ROS_PACKAGE_PATH"
    if "xacro:arg" in source.text or "$(arg" in source.text:
        return f'if it needs arguments, give them after its name: "{source.name} NAME:=VALUE"'
    return ""
