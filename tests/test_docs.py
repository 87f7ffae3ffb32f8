import re
import runpy

import pytest
from support.running import ROOT, program

import pdlang

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text("utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in PAGES[2:] if f"(docs/{page.name})" not in readme] == []


def test_the_reference_pages_are_those_of_the_tables():
    for name, page in runpy.run_path(ROOT / "docs/write_reference.py")["PAGES"].items():
        assert (ROOT / "docs" / name).read_text("utf-8") == page(), "run docs/write_reference.py"


def test_the_examples_of_the_language_page_check():
    whole, routine = re.findall(r"```pdl\n(.*?)```", (ROOT / "docs/language.md").read_text("utf-8"), re.DOTALL)[:2]
    controller = pdlang.Controller()
    controller.load_source(whole)
    controller.load_source(program("", routine))
    assert controller.variables["scaled(4)"] == 8


def test_the_example_of_the_cell_page_loads(tmp_path):
    text = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/cell.md").read_text("utf-8"), re.DOTALL)[0]
    (tmp_path / "cell.toml").write_text(text)
    controller = pdlang.Controller(cell=tmp_path / "cell.toml")
    controller.load(ROOT / "programs/pack.pdl")
    assert controller.variables["$GEN_OVR"] == 50
