import numpy as np
import pytest
import trimesh

from pdlang.errors import PdlError
from pdlang.shapes import mesh_files
from pdlang.shapes.mesh_files import read_mesh, read_pieces

SIZE = np.array([0.1, 0.2, 0.3])
KINDS = ["stl", "stl_ascii", "obj", "glb", "dae"]


def exported(kind, size=None):
    """A box of SIZE, in the unit that is usual for the kind of file."""
    box = trimesh.creation.box(size if size is not None else SIZE * (1 if kind in ("glb", "dae") else 1000))
    data = box.export(file_type=kind)
    return data.encode() if isinstance(data, str) else data


@pytest.fixture
def saved(tmp_path):
    def save(kind, data):
        path = tmp_path / f"tub.{kind.partition('_')[0]}"
        path.write_bytes(data)
        return path

    return save


def size_of(mesh):
    return np.ptp(mesh.bounds, axis=0)


def refusal(path, **options):
    with pytest.raises(PdlError) as raised:
        read_mesh(path, **options)
    assert raised.value.file == str(path)
    return str(raised.value)


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_is_read_in_metres(saved, kind):
    mesh = read_mesh(saved(kind, exported(kind)))
    assert size_of(mesh) == pytest.approx(SIZE)
    assert len(mesh.faces) == 12


@pytest.mark.parametrize("kind", ["stl_ascii", "obj"])
@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace(" ", "\t").encode(),
        lambda text: text.strip().encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace(".", ",").encode(),
        lambda text: text.replace("\n", "\n  ").encode(),
    ],
)
def test_text_as_editors_save_it(saved, kind, resave):
    assert size_of(read_mesh(saved(kind, resave(exported(kind).decode())))) == pytest.approx(SIZE)


def test_a_binary_stl_may_begin_with_solid_and_end_with_padding(saved):
    data = b"solid tub".ljust(80) + exported("stl")[80:] + b"\r\n"
    assert size_of(read_mesh(saved("stl", data))) == pytest.approx(SIZE)


def test_an_obj_may_count_back_from_each_face(saved):
    data = b"v 0 0 0\nv 100 0 0\nv 0 200 0\nf -3 -2 -1 # the floor\nv 0 0 300\nv 9 0 300\nv 0 9 300\nf -3/1 -2/1 -1/1"
    assert size_of(read_mesh(saved("obj", data))) == pytest.approx(SIZE)


def step_file():
    """A tetrahedron that spans SIZE, in millimetres."""
    corners = np.vstack([np.zeros(3), np.diag(SIZE * 1000)])
    lines = [f"#{index + 1}=CARTESIAN_POINT('',({x:f},{y:f},{z:f}));" for index, (x, y, z) in enumerate(corners)]
    for at, (a, b, c) in zip((10, 20, 30, 40), ((0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)), strict=True):
        x, y, z = np.cross(corners[b] - corners[a], corners[c] - corners[a])
        lines += [
            f"#{at}=FACE_SURFACE('',(#{at + 1}),#{at + 3},.T.);#{at + 1}=FACE_OUTER_BOUND('',#{at + 2},.T.);",
            f"#{at + 2}=POLY_LOOP('',(#{a + 1},#{b + 1},#{c + 1}));#{at + 3}=PLANE('',#{at + 4});",
            f"#{at + 4}=AXIS2_PLACEMENT_3D('',#{a + 1},#{at + 5},$);#{at + 5}=DIRECTION('',({x:f},{y:f},{z:f}));",
        ]
    return f"""ISO-10303-21;HEADER;FILE_DESCRIPTION((''),'2;1');FILE_NAME('','',(''),(''),'','','');
        FILE_SCHEMA(('AUTOMOTIVE_DESIGN'));ENDSEC;DATA;{"".join(lines)}
        #50=CLOSED_SHELL('',(#10,#20,#30,#40));#51=FACETED_BREP('',#50);
        #52=(LENGTH_UNIT()NAMED_UNIT(*)SI_UNIT(.MILLI.,.METRE.));
        #53=(GEOMETRIC_REPRESENTATION_CONTEXT(3)GLOBAL_UNIT_ASSIGNED_CONTEXT((#52))REPRESENTATION_CONTEXT('',''));
        #54=FACETED_BREP_SHAPE_REPRESENTATION('',(#51),#53);#55=APPLICATION_CONTEXT('');
        #56=PRODUCT_CONTEXT('',#55,'');#57=PRODUCT('tub','tub','',(#56));#58=PRODUCT_DEFINITION_FORMATION('','',#57);
        #59=PRODUCT_DEFINITION_CONTEXT('',#55,'');#60=PRODUCT_DEFINITION('','',#58,#59);
        #61=PRODUCT_DEFINITION_SHAPE('','',#60);#62=SHAPE_DEFINITION_REPRESENTATION(#61,#54);
        ENDSEC;END-ISO-10303-21;""".encode()


def test_step(saved):
    pytest.importorskip("cascadio")
    assert size_of(read_mesh(saved("step", step_file()))) == pytest.approx(SIZE)
    assert "cut off or damaged" in refusal(saved("step", step_file()[:-99]))


def test_the_unit_of_a_dae_file_counts(saved):
    data = exported("dae", SIZE * 1000).replace(b"<up_axis>", b'<unit name="mm" meter="0.001"/><up_axis>')
    assert size_of(read_mesh(saved("dae", data))) == pytest.approx(SIZE)


def test_gltf_has_y_up(saved):
    data = exported("glb").replace(b"github.com/mikedh/trimesh", b"Khronos glTF Blender I/O ")
    assert size_of(read_mesh(saved("glb", data))) == pytest.approx(SIZE[[0, 2, 1]])


def test_parts_are_placed_and_keep_their_colours(saved):
    scene = trimesh.Scene()
    for x, colour in ((0, (255, 0, 0)), (1, (0, 0, 255))):
        box = trimesh.creation.box(SIZE)
        box.visual.vertex_colors = colour
        scene.add_geometry(box, transform=trimesh.transformations.translation_matrix((x, 0, 0)))
    pieces = read_pieces(saved("glb", scene.export(file_type="glb")))
    assert {piece.colour: piece.bounds[:, 0].mean() for piece in pieces} == pytest.approx({"#ff0000": 0, "#0000ff": 1})


def test_a_mirrored_mesh_still_faces_outwards(saved):
    mesh = read_mesh(saved("stl", exported("stl", SIZE)), scale=(-2, 1, 1))
    assert np.linalg.det(mesh.vertices[mesh.faces]).sum() / 6 == pytest.approx(2 * SIZE.prod())


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("share", [0.1, 0.5, 0.72])
def test_a_cut_off_file_is_refused(saved, kind, share):
    data = exported(kind)
    assert "cut off" in refusal(saved(kind, data[: int(share * len(data))].rstrip()))


def test_an_obj_cut_at_the_end_of_a_line_is_refused_but_a_loose_vertex_is_no_cut(saved):
    lines = trimesh.creation.icosphere(1, 100).export(file_type="obj").encode().strip().splitlines(keepends=True)
    whole = b"".join(lines) + b"\n"
    assert "cut off" in refusal(saved("obj", b"".join(lines[:-50])))
    assert "cut off" in refusal(saved("obj", whole + b"o second\nv 0 0 500\nv 0 9 500\n"))
    assert len(read_mesh(saved("obj", whole.replace(b"\nf ", b"\nv 0 0 500\nf ", 1))).faces) == 80


def test_an_obj_cut_between_faces_is_refused(saved):
    assert "belong to no face" in refusal(saved("obj", b"v 0 0 0\nv 99 0 0\nv 0 99 0\nv 0 0 99\nf 1 2 3"))


@pytest.mark.parametrize(
    ("kind", "data", "words"),
    [
        ("stl", b"", "is empty"),
        ("stl", bytes(84), "no triangles"),
        ("stl", b"solid a\nendsolid a\n", "no triangles"),
        ("stl", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("obj", b"v 0 0 0\nv 99 0 0\nv 0 99 0\n", "no triangles"),
        ("obj", b"v 0 0 0\nv 99 0 0\nv 0 nan 0\nf 1 2 3\n", "finite"),
        ("obj", b"v 0 0 0\nv 99 0 0\nv 0 99 0\nf 1 2 7\n", "cut off"),
        ("gltf", b'{"extensionsRequired": ["KHR_draco_mesh_compression"]}', "without compression"),
        ("gltf", b'{"meshes": [{"primitives": [{"mode": 6}]}]}', "triangle fans"),
        ("sldprt", b"x", "export it as STL"),
    ],
)
def test_files_without_a_surface_are_refused(saved, kind, data, words):
    assert words in refusal(saved(kind, data))


def test_a_missing_file_names_its_neighbour(saved):
    assert "did you mean tub.stl" in refusal(saved("stl", exported("stl")).with_name("tab.stl"))


@pytest.mark.parametrize(
    ("longest", "options", "words"),
    [
        (0.9, {}, '0.9 mm across, so its unit seems wrong\n  hint: if the file is in metres, give it unit = "m"'),
        (3, {}, 'really so small, unit = "mm"'),
        (0.9, {"unit": "mm"}, "0.9 mm across"),
        (900, {"unit": "m"}, "900 m across"),
        (900, {"scale": (1, 1, 1)}, 'scale="0.001'),
        (900, {"unit": "yard"}, "must be one of mm, cm, m, in"),
    ],
)
def test_an_absurd_unit_is_named(saved, longest, options, words):
    assert words in refusal(saved("stl", exported("stl", [longest, longest / 2, longest / 2])), **options)


@pytest.mark.parametrize(("unit", "metres"), [("mm", 0.003), ("m", 3), ("in", 0.0762)])
def test_a_stated_unit_is_believed(saved, unit, metres):
    assert size_of(read_mesh(saved("stl", exported("stl", [3, 3, 3])), unit)) == pytest.approx([metres] * 3)


@pytest.mark.parametrize("kind", KINDS)
def test_the_limit_on_triangles(saved, monkeypatch, kind):
    monkeypatch.setattr(mesh_files, "MAX_TRIANGLES", 11)
    assert "has 12 triangles, and the limit is 11" in refusal(saved(kind, exported(kind)))


def test_a_gltf_file_reads_only_from_its_own_folder(tmp_path):
    files = trimesh.exchange.gltf.export_gltf(trimesh.creation.box(SIZE), merge_buffers=True)
    text = files.pop("model.gltf")
    [(name, data)] = files.items()
    (tmp_path / name).write_bytes(data)
    (tmp_path / "near.gltf").write_bytes(text)
    (tmp_path / "cell").mkdir()
    (tmp_path / "cell/far.gltf").write_bytes(text.replace(name.encode(), f"../{name}".encode()))
    assert size_of(read_mesh(tmp_path / "near.gltf")) == pytest.approx(SIZE)
    assert name in refusal(tmp_path / "cell/far.gltf")
