"""Run the bridge cycle under each control law: print a table, and draw laws.png. Needs matplotlib."""

import tempfile
from pathlib import Path

import numpy as np
from matplotlib import pyplot

import pdlang

PAYLOAD = "[payload]\nmass_kg = 5\ncentre_mm = [0, 0, 100]\n"
CELLS = {
    "The controller knows the 5 kg payload": PAYLOAD,
    "It does not": PAYLOAD + "[servo.model]\npayload_scale = 0\n",
}


def run(folder, law):
    """The figures of a run, its times, and the flange's distance from its set-point in mm."""
    blocks = []
    with pdlang.Controller(cell=folder / "cell.toml", backend="dynamic", control=law) as controller:
        controller.load(folder / "bridge.pdl")
        controller.ticks.subscribe(blocks.append)
        [figures] = controller.run().figures["axis_control"]
    wanted = np.vstack([block.arms[0].setpoints.positions for block in blocks])
    actual = np.vstack([block.arms[0].feedback.positions for block in blocks])
    aim, flange = (np.array(controller.robot.flange(list(joints.T)).position) for joints in (wanted, actual))
    return figures, np.concatenate([block.times for block in blocks]), 1000 * np.linalg.norm(flange - aim, axis=0)


def main():
    figure, panels = pyplot.subplots(len(CELLS), sharex=True, sharey=True, figsize=(9, 6), layout="constrained")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        pdlang.copy_examples(folder)
        for panel, (title, cell) in zip(panels, CELLS.items(), strict=True):
            (folder / "cell.toml").write_text(cell)
            print(f"{title:40}{'path mm':>10}{'tracking mm':>13}{'work J':>9}")
            for law in pdlang.LAWS:
                figures, times, errors = run(folder, law)
                path, tracking, work = (figures[key] for key in ("path_error_mm", "tracking_error_mm", "energy_j"))
                print(f"  {law:38}{path:10.3f}{tracking:13.3f}{work:9.1f}")
                panel.semilogy(times, errors, label=law, linewidth=1)
            panel.set(title=title, ylabel="tracking error, mm", ylim=(2e-4, 5))
            panel.grid(alpha=0.3)
    panels[-1].set_xlabel("time, s")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False)
    figure.savefig(Path(__file__).with_name("laws.png"), dpi=100)


if __name__ == "__main__":
    main()
