"""docs/tutorial.md, followed as it is written: in a terminal, and in Chromium."""

import re
import shlex
from pathlib import Path

import pytest
from support.pendant_page import drag_arrow, pixel_of
from support.running import ROOT, command
from support.terminal import Terminal

PARTS = re.compile(
    r"Save this as `(?P<file>[\w.]+)`.*?```\w+\n(?P<text>.*?)```"
    r"|```console\n(?P<console>.*?)```|^\d+\. (?P<step>[^\n]+)",
    re.DOTALL | re.MULTILINE,
)


class Newcomer:
    def __init__(self, show):
        self.show, self.terminal, self.page = show, None, None

    def type(self, block):
        for typed, shown in re.findall(r"^((?:\$|pdl>) .*)\n((?:(?!pdl> ).+\n)*)", block, re.MULTILINE):
            if typed.startswith("$ pdlang run"):
                assert self.terminal.status() == 0
                done = command(*shlex.split(typed)[2:], cwd=Path.cwd())
                assert done.returncode == 0, done.stderr
                assert [line for line in shown.splitlines() if line not in done.stdout + done.stderr] == []
                continue
            if typed.startswith("$ pdlang teach"):
                self.terminal = Terminal(*shlex.split(typed)[3:], patience_s=600)
                self.page = self.show(self.terminal.see(r"http://127\.0\.0\.1:\S+")[0])
                self.page.set_viewport_size({"width": 1280, "height": 720})
            else:
                self.terminal.child.send(typed.removeprefix("pdl> ") + "\r")
            for line in shown.splitlines():
                self.terminal.see(re.escape(line))

    def do(self, step):
        page = self.page
        if step.startswith("Drag the gizmo's blue arrow down, into the wall."):
            drag_arrow(page, "z", -420)
        elif found := re.match(r"Type `(\d+)` into \*\*(\w)\*\*, and press Enter", step):
            page.get_by_label(found[2], exact=True).fill(found[1])
            page.keyboard.press("Enter")
        elif found := re.match(r"Type `(\d+)` into the field beside \*\*Tool on surface", step):
            page.locator("#on-surface + label input").fill(found[1])
        elif found := re.match(r"Click \*\*Teach\*\* beside `(\w+)`", step):
            page.get_by_label(f"Teach {found[1]} here").click()
            page.locator(".taught", has_text=found[1]).get_by_text("unsaved").wait_for()
        elif found := re.match(r"Click \*\*([\w ]+)\*\*", step):
            page.get_by_role("button", name=re.compile(rf"^\W*{found[1]}( \d+)?$")).click()
        elif step.startswith("Click the middle of the block's top"):
            page.mouse.click(*pixel_of(page, 806, -545, 460))
        elif step.startswith("Click the middle of the belt"):
            page.mouse.click(*pixel_of(page, 820, 720, 400))
        elif found := re.match(r"Click the number of line `(\d+)`", step):
            page.locator(".line i").get_by_text(found[1], exact=True).click()
        elif found := re.match(r"Turn on the switch of `(.+?)`", step):
            page.get_by_role("switch", name=found[1]).click()
        else:
            pytest.fail(f"this test does not know the step: {step}")
        if said := re.search(r"says? `(.+?)`", step):
            page.locator("#sign, #waits, #messages", has_text=said[1]).wait_for()
        if line := re.search(r"stops at line (\d+)", step):
            page.locator("#messages", has_text=f"Stopped at carry.pdl:{line[1]} ").wait_for()
        page.mouse.up()


def test_it_leads_from_an_empty_folder_to_a_checked_cell(tmp_path, monkeypatch, show):
    monkeypatch.chdir(tmp_path)
    newcomer = Newcomer(show)
    try:
        for part in PARTS.finditer((ROOT / "docs/tutorial.md").read_text("utf-8")):
            if part["file"]:
                Path(part["file"]).write_text(part["text"])
            elif part["console"]:
                newcomer.type(part["console"])
            else:
                newcomer.do(part["step"])
    finally:
        if newcomer.terminal:
            print(newcomer.terminal.text)
            newcomer.terminal.child.close(force=True)
    assert "Z: 461.5 " in Path("carry.lsv").read_text()
    assert Path("carry.html").exists()
