import numpy as np
import pytest

from pdlang.report.history import Screen
from pdlang.report.thinning import Thinned


@pytest.mark.parametrize("count", [1, 399, 401, 3000, 200_000])
@pytest.mark.parametrize("block", [7, 5000])
def test_every_bucket_holds_the_extremes_of_its_samples(count, block):
    values = np.random.default_rng(count).standard_cauchy((count, 2))
    record = Thinned(detail=10, width=10)
    for begin in range(0, count, block * (1 + count // 10_000)):
        part = values[begin : begin + block * (1 + count // 10_000)]
        record.add(part, part)
    buckets = record.buckets()
    stretches = np.split(values, buckets.start[1:])
    assert len(stretches) <= 40
    assert np.array_equal(buckets.low, [stretch.min(axis=0) for stretch in stretches])
    assert np.array_equal(buckets.high, [stretch.max(axis=0) for stretch in stretches])
    assert np.array_equal(buckets.first, [stretch[0] for stretch in stretches])
    assert np.array_equal(buckets.last, [stretch[-1] for stretch in stretches])
    assert max(map(len, stretches[:10] + stretches[-10:])) <= 10


def test_the_screen_keeps_its_first_and_last_lines():
    screen = Screen(first=2, last=2)
    for number in range(100):
        screen.add(number, "line ")
        screen.add(number + 0.5, f"{number}\n")
    screen.add(100, "x" * 5000)
    shown = screen.data()
    assert shown["first"] == [(0, "line 0"), (1, "line 1")]
    assert shown["skipped"] == 96
    assert shown["last"] == [(98, "line 98"), (99, "line 99"), (100, "x" * 300 + "…")]
