import pytest

from pdlang.scene.collision.tables import KERNELS


@pytest.fixture(autouse=True)
def _plain_kernels():
    """These jobs are short. tests/slow shows that the compiled kernels give the same bits."""
    with KERNELS.kept_plain():
        yield
