"""The examples with geometry, for long enough that their trays and pallets are changed."""

import gc
import tracemalloc

import pytest
from support.running import ROOT

import pdlang


def loaded(name, **options):
    controller = pdlang.Controller(**options)
    controller.load(ROOT / "programs" / name)
    return controller


def test_the_lathe_is_tended_through_two_trays():
    controller = loaded("tending.pdl")
    result = controller.run(cycles=25)
    assert (result.collisions, result.clearance.mm) == ([], pytest.approx(25, abs=1))
    assert controller.scene.position("blank[25]")[:3] == pytest.approx([1120, 280, 850], abs=0.01)


def test_it_is_clear_on_a_simulated_arm_too():
    assert loaded("tending.pdl", backend="dynamic").run(cycles=2).collisions == []


def test_the_pipe_is_welded_clear_of_the_chuck():
    result = loaded("pipe_weld.pdl").run()
    assert (result.status, result.collisions, result.clearance.mm) == ("finished", [], pytest.approx(5, abs=0.5))


def test_palletising_repeats_exactly_and_keeps_its_memory_flat():
    controller = loaded("palletise.pdl")
    first = controller.run(cycles=40).summary()
    controller.reset()
    assert controller.run(cycles=40).summary() == first
    tracemalloc.start()
    sizes = []
    for _ in range(3):
        controller.run(cycles=48)
        gc.collect()
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[2] - sizes[1] < 20_000
    assert controller.scene.counts["forklift"] == 40 + 3 * 48


@pytest.mark.parametrize("backend", ["sim", "dynamic"])
def test_every_box_is_picked_from_the_running_belt(backend):
    controller = loaded("belt_picking.pdl", backend=backend)
    assert controller.run(cycles=4).collisions == []
    assert controller.scene.counts["chute"] == 4
