"""The point of a line segment, triangle or tetrahedron that is nearest to the origin, as GJK needs it.

The corners are differences between points of two shapes. The first is always the newest, and GJK knows that the
nearest point does not lie on the side opposite to it.
"""

from typing import TypeAlias

from pdlang.geometry.algebra import add, cross, dot, scale, subtract
from pdlang.scene.collision.transforms import Point

Corner: TypeAlias = tuple[Point, Point]  # the difference, and the point of the first shape that it came from

# The nearest point, with the point of the first shape that belongs to it; how many corners span it; and those corners.
Simplex: TypeAlias = tuple[Corner, int, Corner, Corner, Corner]


def extended(simplex: Simplex, new: Corner) -> Simplex:
    _, count, first, second, third = simplex
    if count == 0:
        return new, 1, new, new, new
    if count == 1:
        return _on_segment(new, first)
    if count == 2:
        return _on_triangle(new, first, second)
    return _in_tetrahedron(new, first, second, third)


def _on_segment(new: Corner, old: Corner) -> Simplex:
    edge = subtract(old[0], new[0])
    along, squared = -dot(new[0], edge), dot(edge, edge)
    if along <= 0:
        return new, 1, new, new, new
    if along >= squared:
        return old, 1, old, old, old
    share = along / squared
    nearest = add(new[0], scale(edge, share)), add(new[1], scale(subtract(old[1], new[1]), share))
    return nearest, 2, new, old, old


def _on_triangle(new: Corner, first: Corner, second: Corner) -> Simplex:
    to_first, to_second = subtract(first[0], new[0]), subtract(second[0], new[0])
    normal = cross(to_first, to_second)
    squared = dot(normal, normal)
    sideways = cross(normal, new[0])
    first_weight, second_weight = -dot(sideways, to_second), dot(sideways, to_first)
    if squared > 0 and first_weight >= 0 and second_weight >= 0 and first_weight + second_weight <= squared:
        # Along the normal, and not from the weights, which are imprecise in a sliver.
        nearest = scale(normal, dot(normal, new[0]) / squared)
        source = add(new[1], _weighted(new, first, first_weight / squared, second, second_weight / squared))
        return (nearest, source), 3, new, first, second
    return _nearer(_on_segment(new, first), _on_segment(new, second))


def _in_tetrahedron(new: Corner, first: Corner, second: Corner, third: Corner) -> Simplex:
    a, b, c = subtract(first[0], new[0]), subtract(second[0], new[0]), subtract(third[0], new[0])
    across_a = cross(b, c)
    volume = dot(a, across_a)
    u = v = w = -1.0  # the weights of the three old corners; if it is flat, any face may be the nearest
    if volume * volume > 1e-24 * dot(a, a) * dot(b, b) * dot(c, c):
        u, v, w = (
            -dot(new[0], across_a) / volume,
            -dot(new[0], cross(c, a)) / volume,
            -dot(new[0], cross(a, b)) / volume,
        )
    if u >= 0 and v >= 0 and w >= 0 and u + v + w <= 1 + 1e-9:
        source = add(add(new[1], _weighted(new, first, u, second, v)), scale(subtract(third[1], new[1]), w))
        return ((0.0, 0.0, 0.0), source), 3, new, first, second
    best = (new, 1, new, new, new)
    if u < 0:
        best = _on_triangle(new, second, third)
    if v < 0:
        best = _nearer(best, _on_triangle(new, first, third))
    if w < 0:
        best = _nearer(best, _on_triangle(new, first, second))
    return best


def _weighted(new: Corner, first: Corner, first_weight: float, second: Corner, second_weight: float) -> Point:
    return add(scale(subtract(first[1], new[1]), first_weight), scale(subtract(second[1], new[1]), second_weight))


def _nearer(one: Simplex, other: Simplex) -> Simplex:
    return one if dot(one[0][0], one[0][0]) <= dot(other[0][0], other[0][0]) else other
