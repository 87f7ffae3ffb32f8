import pytest
from support.running import program


@pytest.fixture
def write(tmp_path):
    """write("lib/tools", body, declarations) makes lib/tools.pdl."""

    def write_program(name, body="", declarations="", attributes=""):
        path = tmp_path / f"{name}.pdl"
        path.parent.mkdir(exist_ok=True)
        path.write_text(program(body, declarations, path.stem, attributes))
        return path

    return write_program
