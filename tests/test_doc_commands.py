"""The commands in the docs run as written, in a folder with the examples."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.arms import DATA
from support.running import ROOT

import pdlang
from pdlang.cli.main import parse

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Their own tests follow these pages from start to end, and judge the results.
FOLLOWED_ELSEWHERE = ("layout.md", "tutorial.md", "first-cell.md", "identify-dynamics.md", "vibration.md")
# These wait for hardware, a browser or a client. Other tests supply those; here they are only parsed.
NEEDS_A_PEER = re.compile(r"--backend hal|--io |--view|pick_server")


def blocks(page, kind):
    return re.findall(rf"```{kind}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def commands(page):
    """Those that call pdlang or change the folder."""
    lines = (line.partition(" # ")[0] for block in blocks(page, "sh") for line in block.splitlines())
    return [each.strip() for line in lines for each in line.split("&&") if re.search(r"(^|\| )\s*(pdlang|cd) ", each)]


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if commands(page) and page.name not in FOLLOWED_ELSEWHERE],
    ids=lambda page: page.name,
)
def test_the_commands_of_a_page(page, tmp_path):
    pdlang.copy_examples(tmp_path)
    pdlang.copy_examples(tmp_path / "programs")  # as in a clone
    shutil.copy(next(DATA.glob("*.urdf")), tmp_path / "arm.urdf")
    (tmp_path / "line.pdl").write_text(blocks(ROOT / "docs/urdf.md", "pdl")[0])
    script = []
    for command in commands(page):
        if NEEDS_A_PEER.search(command):
            parse(shlex.split(command)[1:])
            assert all((tmp_path / name).exists() for name in re.findall(r"\w+\.(?:pdl|toml)", command))
        else:
            script.append(command)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "XDG_STATE_HOME": str(tmp_path)}
    words = "sh", "-ec", "\n".join(script)
    done = subprocess.run(
        words, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=200, check=False
    )
    assert done.returncode == 0, done.stderr
    if page.name == "README.md":
        [shown] = re.findall(r"```\n(packed part 1.*?)```", page.read_text("utf-8"), re.DOTALL)
        assert [line for line in shown.splitlines() if line not in done.stdout + done.stderr] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_scripts_and_tests_that_a_page_names_exist(page):
    named = re.findall(
        r"\b(?:benchmarks|docs|tests|programs)/[\w/]+(?:\.(?:py|pdl))?(?![\w.-])", page.read_text("utf-8")
    )
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_the_map_of_the_code_names_every_package_and_only_files_that_exist():
    page = (ROOT / "docs/one-move.md").read_text("utf-8")
    packages = {path.parent.name for path in ROOT.glob("pdlang/*/__init__.py")} - {"pytest_plugin"}
    assert {name for name in packages if f"`{name}`" not in page} == set()
    assert [name for name in re.findall(r"`([\w/]+\.py)`", page) if not any(ROOT.glob(f"pdlang/**/{name}"))] == []


def test_the_python_example_of_the_pictures_page(tmp_path, monkeypatch):
    pdlang.copy_examples(tmp_path)
    monkeypatch.chdir(tmp_path)
    [example] = blocks(ROOT / "docs/pictures.md", "python")
    exec(example, {})
    assert (tmp_path / "run.html").exists()
