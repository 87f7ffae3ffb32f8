import pytest
from support.studies import run_in, study_of

import pdlang
from pdlang.layout.maps import page, text_map
from pdlang.layout.placement import conflict
from pdlang.layout.region import Region

POINTS = {"a": (2500, -300, 400), "b": (2500, 300, 400)}
THERE_AND_BACK = "MOVE TO a\nMOVE TO b"


def place(study, **keywords):
    return study.place(**{"x": (500, 2000), "trials": 10, "workers": 1} | keywords)


def test_the_time_is_that_of_a_run_there(tmp_path):
    heard = []
    search = place(study_of(tmp_path, THERE_AND_BACK, **POINTS), progress=lambda *news: heard.append(news))
    assert run_in({"base": search.base}, tmp_path / "demo.pdl").time_s == pytest.approx(search.time_s, abs=1e-6)
    assert search.time_s == min(trial.time_s for trial in search.trials if trial.time_s)
    assert [done for done, *_ in heard] == list(range(1, len(search.trials) + 1))
    assert (search.present.reason, search.grid[0].is_simulated) == ("reach", False)
    assert "* the best" in text_map(search)


def test_a_later_cycle_counts(tmp_path):
    statements = "CYCLE\np := a\nPOS_SHIFT(p, VEC(0, 0, $CYCLE * 10))\nMOVE TO p\nDELAY 1000 * $CYCLE"
    search = place(study_of(tmp_path, statements, "VAR p : POSITION", options={"cycles": 3}, **POINTS), trials=5)
    cycles = run_in({"base": search.base}, tmp_path / "demo.pdl", 3).cycle_times_s
    assert search.time_s == pytest.approx(sum(cycles) / 3)


def test_a_joint_margin_is_kept(tmp_path):
    study = study_of(tmp_path, THERE_AND_BACK, **POINTS)
    assert place(study, x=(2000, 2000), trials=5).best.joint_margin.amount < 30
    search = place(study, trials=5, joint_margin_deg=30)
    assert search.best.joint_margin.amount >= 30
    assert (search.grid[-1].reason, search.grid[-1].culprits) == ("limit", {"a"})


def test_the_points_that_conflict_are_named(tmp_path):
    study = study_of(
        tmp_path, "MOVE TO a\nMOVE TO b\nMOVE TO c", a=(0, 800, 400), b=(1700, 800, 400), c=(3500, 800, 400)
    )
    search = place(study, x=(0, 3500), trials=5)
    assert (search.base, sorted(search.conflict)) == (None, ["a", "c"])


def test_a_conflict_has_no_point_to_spare():
    failures = [{"all", "left"}, {"all", "left"}, {"all", "right"}, {"all", "right"}, {"left"}, {"right"}]
    assert sorted(conflict(map(frozenset, failures))) == ["left", "right"]


def test_a_target_that_follows_the_arm_refuses_no_place(tmp_path):
    statements = "p := ARM_POS\nPOS_SHIFT(p, VEC(0, 0, -50))\nMOVE TO p"
    search = place(study_of(tmp_path, statements, "VAR p : POSITION"), x=(5000, 9000), trials=5)
    assert {trial.reason for trial in search.trials} == {None}


def test_a_place_does_not_win_because_the_program_skips_a_point_there(tmp_path):
    statements = f"TRY\n{THERE_AND_BACK}\nCATCH\nENDTRY\nMOVE TO $HOME"
    assert place(study_of(tmp_path, statements, **POINTS), trials=5).base[0] > 1000


@pytest.mark.parametrize("statements", ["TRY\n{}\nCATCH\nENDTRY", "ERR_TRAP_ON(36864)\n{}"])
def test_nor_with_an_arm_whose_points_cannot_be_tried_without_a_run(tmp_path, statements):
    statements = statements.format(THERE_AND_BACK) + "\nMOVE TO $HOME"
    search = place(study_of(tmp_path, statements, options={"robot": "iiwa7"}, **POINTS), x=(0, 2200), trials=5)
    assert search.base[0] > 1500
    assert (search.present.reason, search.present.culprits) == ("reach", {"a"})


def test_the_base_stands_on_a_floor_but_not_in_a_box(tmp_path):
    floor = {"name": "floor", "box": [9000, 9000, 20], "at": [0, 0, 0]}
    box = {"name": "<b>box", "box": [100, 100, 60], "at": [1500, 0, 40]}
    study = study_of(tmp_path, "MOVE TO {5, 0, -90, 0, 90, 0}", cell={"body": [floor, box]})
    search = place(study, x=(0, 1500), trials=5)
    assert [trial.reason for trial in search.grid] == [None, None, None, "no room"]
    assert search.moving_points == ["line 3"]
    assert "b>box" not in page(search, "<b>box", "<b>box").replace("\\u003e", ">")


@pytest.mark.parametrize(
    ("statements", "words"),
    [
        ("$BASE := POS(0, 0, 0, 0, 0, 0, '')\nMOVE TO a", r"sets \$BASE"),
        ("WAIT FOR $DIN[1]\nMOVE TO a", "nothing in this run can end the wait"),
        ("$TOOL_MASS := 99\nMOVE TO a", "rated payload"),
        ("DELAY 5", "does not move"),
        ("WHILE TRUE DO\nMOVE TO a\nDELAY 9000\nENDWHILE", "has not ended after 20 s"),
    ],
)
def test_what_no_place_can_cure_is_said_at_once(tmp_path, statements, words):
    with pytest.raises(pdlang.PdlError, match=words):
        place(study_of(tmp_path, statements, options={"duration": 20}, a=(800, 0, 400)), x=(-100, 100))


@pytest.mark.parametrize(
    "keywords",
    [{"x": (5, 1)}, {"x": None}, {"x": (0, float("inf"))}, {"trials": 10**9}, {"workers": 0}, {"arm": 2}],
    ids=str,
)
def test_senseless_searches_are_refused(tmp_path, keywords):
    with pytest.raises(pdlang.UsageError):
        place(study_of(tmp_path, THERE_AND_BACK, **POINTS), **keywords)


@pytest.mark.parametrize("places", [4, 50, 400])
@pytest.mark.parametrize("spans", [[(0, 2000), (0, 10), None, None], [None, None, (0, 900), (-90, 90)], [(0, 900)] * 4])
def test_a_grid_keeps_to_its_region_and_its_size(spans, places):
    region = Region((1.5, 2.5, 3.5, 4.5, 180, 0), spans)
    grid = region.grid(region.counts(places))
    assert places / 4 <= len(grid) <= places
    assert all((region.low <= base[:4]).all() and (base[:4] <= region.high).all() for base in grid)
    assert {base[4:] for base in grid} == {(180, 0)}
