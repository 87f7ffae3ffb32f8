"""Real Neovim, VS Code's tokeniser and packer, pre-commit and Pygments. `.ci/run` installs them."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support.running import ROOT

import pdlang
from pdlang.language.glossary import predefined_names
from pdlang.language.syntax.parser import keywords

HERE = Path(__file__).with_name("editors")
PRE_COMMIT = sys.executable, "-m", "pre_commit", "run"
PAGE = (ROOT / "docs/editor.md").read_text("utf-8")


def run(*command, cwd, stdin="", status=0, **variables):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    if not shutil.which(command[0], path=path):
        pytest.skip(f"{command[0]} is not installed")
    environment = os.environ | {"PATH": path} | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(
        command, cwd=cwd, env=environment, input=stdin, capture_output=True, encoding="utf-8", timeout=900, check=False
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def block(kind):
    return re.search(rf"```{kind}\n(.*?)```", PAGE, re.DOTALL)[1]


def test_neovim_with_the_lines_of_the_page(tmp_path):
    pdlang.copy_examples(tmp_path)
    (tmp_path / "init.lua").write_text(block("lua"))
    before = (tmp_path / "pack.pdl").read_text("utf-8")
    folders = dict.fromkeys(("XDG_CACHE_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME"), tmp_path / "home")
    run("nvim", "--headless", "-n", "-u", "init.lua", "-c", f"luafile {HERE / 'session.lua'}", cwd=tmp_path, **folders)
    seen = json.loads((tmp_path / "seen.json").read_text("utf-8"))
    assert "failure" not in seen, seen["failure"]
    assert (seen["underlined"], seen["is_error"], seen["completed"]) == ("feedr", True, "feeder")
    assert "POS(750, -450, 300, 0, 180, 0, '')" in seen["hover"]
    assert seen["defined"] == "  feeder, table, discard : POSITION"
    assert "out of reach of comau-six" in seen["warning"]
    expected = before.replace("MOVE LINEAR TO feeder", "WRITE ('è🙂'); MOVE LINEAR TO feeder")
    assert (tmp_path / "pack.pdl").read_text("utf-8") == re.sub(r"(?m)(?<=  |R |O )feeder", "chute", expected)
    controller = pdlang.Controller()
    controller.load(tmp_path / "pack.pdl")
    assert controller.variables["chute"][:3] == [750, -450, 300]


@pytest.fixture(scope="module")
def extension(tmp_path_factory):
    """A copy, built by the commands of the page."""
    clone = tmp_path_factory.mktemp("clone")
    shutil.copytree(ROOT / "grammar/vscode", clone / "grammar/vscode", ignore=shutil.ignore_patterns("node_modules"))
    for command in block("sh").splitlines()[0].split("&&"):
        run(*command.split(), cwd=clone)
    return clone / "grammar/vscode"


def scopes(extension, text):
    modules = extension / "node_modules"
    found = json.loads(
        run("node", HERE / "scopes.js", "pdl2.tmLanguage.json", cwd=extension, stdin=text, NODE_PATH=modules)
    )
    return {token: scope.removesuffix(".pdl2") for token, scope in found}


def test_the_vsix_holds_all_that_its_manifest_names(extension):
    with zipfile.ZipFile(extension / "pdlang.vsix") as package:
        manifest = package.read("extension/package.json").decode()
        named = {f"extension/{name}" for name in re.findall(r'"\./([^"]+)"', manifest)}
        assert len(named) == 3
        assert named <= set(package.namelist())
    assert json.loads(manifest)["contributes"]["configuration"]["properties"]["pdlang.path"]["scope"] == "machine"


def test_the_grammar(extension):
    text = """Program demo\nVAR time, n : real\nBEGIN
  step := 1.5e-3 mod 0x1F -- a 'note\n  WRITE ('it''s -- è', "open
  top:: MOVE ALONG seam[7..8]\n  if $DIN[2] then x := sqrt(p.move) + lift(ON); moved\nEND demo"""
    expected = {"Program": "keyword.control", "demo": "entity.name.function", "real": "storage.type"}
    expected |= dict.fromkeys(("time", "step", "moved"), "variable.other") | {"move": "variable.other.property"}
    expected |= dict.fromkeys(("1.5e-3", "0x1F", "7", "8"), "constant.numeric") | {"mod": "keyword.operator.word"}
    expected |= {"-- a 'note": "comment.line.double-dash", "s -- è": "string.quoted.single", "top": "entity.name.label"}
    expected |= {"''": "constant.character.escape", "open": "string.quoted.double", "MOVE": "keyword.other"}
    expected |= {"$DIN": "variable.language", "sqrt": "support.function", "lift": "entity.name.function"}
    expected |= {"ON": "constant.language", "then": "keyword.control", ":=": "keyword.operator"}
    found = scopes(extension, text)
    assert {token: found.get(token) for token in expected} == expected


def test_the_grammar_knows_every_word_of_the_tables(extension):
    starts = {"built-in": "support", "constant": "constant", "type": "storage"}
    expected = {name: starts[kind] for name, kind in predefined_names().items()} | dict.fromkeys(keywords(), "keyword")
    found = scopes(extension, "\n".join(expected).lower())
    assert {name: found[name.lower()].partition(".")[0] for name in expected} == expected


def test_the_extension_starts_the_server_or_says_how_to(extension):
    def activate(command):
        return json.loads(run("node", HERE / "activation.js", "extension.js", command, cwd=extension))

    assert activate("pdlang") == ["started lsp in /", "stopped", "started lsp in /"]
    assert "the setting pdlang.path" in activate("no-such-command")[0]


def test_the_pre_commit_hooks_and_the_pygments_entry_point(tmp_path):
    """pre-commit installs the last commit of this repository."""
    commit = run("git", "rev-parse", "HEAD", cwd=ROOT).strip()
    cell, home = tmp_path / "cell", tmp_path / "home"
    cell.mkdir()
    for path in (ROOT / "programs").glob("pack*"):
        shutil.copy(path, cell)
    config = block("yaml").replace("rev: main", f"rev: {commit}").replace("../pdlang", str(ROOT))
    (cell / ".pre-commit-config.yaml").write_text(config)
    (cell / "NEW.PDL").write_text("program new\nbegin\nn := 1\nend new\n")
    run("git", "init", cwd=cell)
    run("git", "add", ".", cwd=cell)
    assert "n is not declared" in run(*PRE_COMMIT, cwd=cell, status=1, PRE_COMMIT_HOME=home)
    assert (cell / "NEW.PDL").read_text() == "PROGRAM new\nBEGIN\n  n := 1\nEND new\n"
    run("git", "rm", "--force", "NEW.PDL", cwd=cell)
    run(*PRE_COMMIT, cwd=cell, PRE_COMMIT_HOME=home)
    [pygmentize] = home.glob("*/py_env*/bin/pygmentize")
    assert '<span class="k">PROGRAM</span>' in run(pygmentize, "-f", "html", "pack.pdl", cwd=cell)
