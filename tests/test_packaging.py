import tomllib

from support.running import ROOT


def test_every_package_is_listed_for_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = {
        ".".join(path.parent.relative_to(top.parent).parts)
        for top in (ROOT / "pdlang", ROOT / "backends/pdlang_backends")
        for path in top.rglob("*.*")
        if path.parent.name not in ("__pycache__", "pytest_plugin")  # the latter installs as pytest_pdlang
    }
    assert found <= set(listed)
