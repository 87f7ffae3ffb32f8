"""How closely a built-in arm's boxes and cylinders follow its real meshes.

python benchmarks/arm_shapes.py comau-ns16 path/to/comau_ns16hand.urdf
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import trimesh
from scipy.spatial import KDTree

import pdlang
from pdlang.geometry.rotations import to_matrix
from pdlang.scene.arm_shapes import pieces_of
from pdlang.shapes.solids import joined

SAMPLES = 100_000  # on each link


def surface(solids):
    mesh = joined([piece.to_mesh().placed(solid.pose) for solid in solids for piece in pieces_of(solid)])
    triangles = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
    return trimesh.sample.sample_surface(triangles, SAMPLES, seed=1)[0]


def outside_by(solids, points):
    """The distance of each point from the nearest solid; negative inside one."""
    distances = []
    for solid in solids:
        x, y, z = local = ((points - solid.pose.position) @ to_matrix(solid.pose.rotation)).T
        if solid.kind == "box":
            excess = np.abs(local) - np.divide(solid.size, 2)[:, None]
        elif solid.kind == "cylinder":
            excess = np.array([np.hypot(x, y) - solid.size[0], np.abs(z) - solid.size[1] / 2])
        else:
            excess = np.linalg.norm(local, axis=0)[None] - solid.size[0]
        distances.append(np.linalg.norm(excess.clip(0), axis=0) + excess.max(axis=0).clip(None, 0))
    return np.min(distances, axis=0)


def main(name, urdf):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "real.toml")
        file.write_text(f'extends = "{name}"\nshapes.urdf = {json.dumps(str(Path(urdf).resolve()))}\n')
        real = pdlang.load_robot(file)
    own, stand_offs = pdlang.load_robot(name), []
    for index in own.linkage.numbered:
        solids, true_points = own.links[index].collision, surface(real.links[index].visual)
        points = surface(solids)
        stand_off = 1000 * KDTree(true_points).query(points[outside_by(solids, points) > -5e-4][::20])[0]
        stand_offs.append(stand_off.mean())
        sticks_out = 1000 * max(outside_by(solids, true_points).max(), 0)
        print(f"link{index}: stands off by {stand_off.mean():.0f} mm, at most {stand_off.max():.0f};", end=" ")
        print(f"the mesh sticks out by {sticks_out:.1f} mm")
    print(f"{name}: {np.mean(stand_offs):.0f} mm, the mean over its links")


if __name__ == "__main__":
    main(*sys.argv[1:])
