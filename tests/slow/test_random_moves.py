"""Random moves under the independent judge. PDLANG_RANDOM_MOVES sets how many, and PDLANG_FIRST_SEED the start."""

import itertools
import os
from collections import Counter

import numpy as np
import pytest
from support.arms import arm
from support.motions import LAWS
from support.random_moves import CurveSeries, ProcessSeries, Series

from pdlang.robots.ik.model import KERNELS

MOVES = int(os.environ.get("PDLANG_RANDOM_MOVES", "10000"))
FIRST_SEED = int(os.environ.get("PDLANG_FIRST_SEED", "0"))
ROBOTS = [
    *"comau-six comau-nj220 ur5e comau-edo comau-racer3 comau-ns12 scara".split() * 2,
    *"comau-six comau-nj370 comau-ns16 comau-racer5 ur10e iiwa7 gantry".split(),
]


def series_of(seed, law, **options):
    return Series(arm(ROBOTS[seed % len(ROBOTS)]), seed, law, **options)


def process_series_of(seed, law, **options):
    return ProcessSeries(arm(["comau-six", "comau-ns12", "ur10e"][seed % 3]), seed, law, **options)


def curve_series_of(seed, law):
    return CurveSeries(arm(ROBOTS[seed % len(ROBOTS)]), seed, law, moves=300)


def faults_of(make, law, moves):
    KERNELS.compile()
    counts, worst, faults = Counter(), Counter(), []
    for seed in itertools.count(FIRST_SEED + LAWS.index(law), len(LAWS)):
        series = make(seed, law)
        counts += series.counts
        worst |= Counter(series.worst)
        if series.faults:
            faults.append(f"seed {seed}, {series.robot.name}: {series.faults}")
            print(faults[-1], flush=True)
        if counts["tried"] >= moves:
            break
    print(law, dict(counts), {name: round(float(share), 4) for name, share in worst.items()}, flush=True)
    return faults


@pytest.mark.parametrize("law", LAWS)
def test_random_moves_keep_every_limit_and_none_is_refused_in_vain(law):
    assert not faults_of(series_of, law, MOVES / len(LAWS))


@pytest.mark.parametrize("law", LAWS)
def test_weaves_on_a_positioner_keep_the_limits_of_the_axes(law):
    assert not faults_of(process_series_of, law, MOVES / 10 / len(LAWS))


@pytest.mark.parametrize("law", LAWS)
def test_long_curves_that_come_in_windows_keep_every_limit(law):
    assert not faults_of(curve_series_of, law, MOVES / len(LAWS))


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(100244, id="only the last of many steps moves the axes"),
        pytest.param(101400, id="an arc starts a hair beside the shoulder singularity"),
        pytest.param(1514, id="a line passes a hair beside an offset wrist's singularity"),
        pytest.param(1144, id="a tiny blend leaves a line where the wrist swings"),
        pytest.param(161021, id="a line ends with the elbow stretched"),
        pytest.param(41171, id="a line keeps so near to a singularity that rounding shows"),
        pytest.param(100423, id="a line leaves the shoulder singularity sideways"),
        pytest.param(140507, id="a step cannot make a swing that was put off"),
        pytest.param(11038, id="rounding puts a target beyond the reach"),
        pytest.param(20384, id="rounding puts a target past an end stop"),
        pytest.param(110751, id="a straight offset wrist must turn for the elbow to reach"),
    ],
)
def test_rare_series(seed):
    KERNELS.compile()
    assert not series_of(seed, LAWS[seed % len(LAWS)], singular_share=0.22).faults  # as when they were found


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(136, id="rounding ripples a short row"),
        pytest.param(10269, id="two end stops leave a free axis one value"),
        pytest.param(40387, id="the room for a free axis is not where the ranges are passed least"),
        pytest.param(21208, id="a redundant arm moves its wrist in proportion"),
    ],
)
def test_more_rare_series(seed):
    KERNELS.compile()
    assert not series_of(seed, LAWS[seed % len(LAWS)]).faults


def test_a_rounded_point_just_inside_the_shoulder_singularity():
    KERNELS.compile()
    assert not curve_series_of(90155, "cycloidal").faults


def test_the_way_from_the_seam_to_the_wave_keeps_to_the_ranges():
    KERNELS.compile()
    assert not process_series_of(82, "cubic", singular_share=0.22).faults


@pytest.mark.parametrize("seed", range(0, len(ROBOTS), 2))
def test_plain_and_compiled_kernels_give_the_same_bits(seed):
    KERNELS.compile()
    make = series_of if seed else process_series_of
    compiled = make(seed, LAWS[seed % len(LAWS)], moves=12)
    with KERNELS.kept_plain():
        plain = make(seed, LAWS[seed % len(LAWS)], moves=12)
    assert np.array_equal(plain.joints, compiled.joints)
