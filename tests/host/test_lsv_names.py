import pytest

from pdlang.errors import Source
from pdlang.host.lsv import read_lsv

RECORD = "{} POS Priv\n X: 1 Y: 2 Z: 3 A: 0 E: 180 R: 0\n"


@pytest.mark.parametrize("name", ["my point", "2nd", "pick-1", "posizione_già"])
def test_a_name_that_no_program_could_declare_spoils_only_its_own_record(name):
    records = read_lsv(Source("a.lsv", "".join(map(RECORD.format, ["before", name, "after"]))))
    assert [(each.name, bool(each.problem)) for each in records] == [("before", False), (name, True), ("after", False)]


def test_files_that_were_joined_keep_their_byte_order_marks():
    records = read_lsv(Source("a.lsv", "".join(map(RECORD.format, ["\ufeffa", "\ufeffb"]))))
    assert [(each.name, each.problem) for each in records] == [("a", ""), ("b", "")]
