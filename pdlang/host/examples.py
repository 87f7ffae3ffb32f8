"""The example programs that come with the package."""

from importlib.resources import files
from pathlib import Path

from pdlang.errors import PdlError, Place, Source


def copy_examples(folder: str | Path) -> tuple[list[Path], list[Path]]:
    """Overwrites nothing. Returns the files written, and those that were there already."""
    written: list[Path] = []
    kept: list[Path] = []
    examples = (each for each in files("pdlang.programs").iterdir() if each.is_file() and each.name != "__init__.py")
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
        for example in sorted(examples, key=lambda each: each.name):
            target = Path(folder, example.name)
            try:
                with target.open("xb") as file:
                    file.write(example.read_bytes())
                written.append(target)
            except FileExistsError:
                kept.append(target)
    except OSError as error:
        raise PdlError(f"cannot write there: {error.strerror}", Place(Source(str(folder)))) from None
    return written, kept
