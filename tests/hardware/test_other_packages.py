"""The drive of docs/backends.md, installed as another package would install it."""

import re

import pytest
from pdlang_backends.contract import ArmContract
from support.running import ROOT

import pdlang


class TestTheManualsDrive(ArmContract):
    @pytest.fixture(autouse=True)
    def _installed(self, tmp_path, monkeypatch, cell):
        page = (ROOT / "docs" / "backends.md").read_text()
        (tmp_path / "acme_pdlang.py").write_text(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[0])
        (record := tmp_path / "acme_pdlang-1.dist-info").mkdir()
        (record / "METADATA").write_text("Name: acme_pdlang\nVersion: 1\n")
        (record / "entry_points.txt").write_text("[pdlang.arm_backends]\nacme = acme_pdlang:AcmeDrive\n")
        monkeypatch.syspath_prepend(tmp_path)
        self.cell = cell("[backends.acme]\nlead_ms = 2000\ntimeout_ms = 30000")

    def controller(self):
        return pdlang.Controller("comau-six", self.cell, backend="acme", enable=True, speed_cap=100)
