import pytest
from support.editor import Editor


@pytest.fixture(scope="session")
def server():
    with Editor({"textDocument": {"hover": {"contentFormat": ["markdown"]}}}) as editor:
        yield editor


@pytest.fixture
def editor(server):
    """One server serves all tests, each in a folder of its own."""
    yield server
    for path in list(server.texts):
        server.close(path)


@pytest.fixture
def opened(editor, write):
    """Like `write`, for demo.pdl, which it then opens."""
    return lambda *parts: editor.open(write("demo", *parts))
