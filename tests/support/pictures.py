"""Read what a page holds, and what it has drawn."""

import base64
import json
import re
import zlib

import numpy as np


def unpack(part):
    if "packed" not in part:
        return part
    content = zlib.decompress(base64.b64decode(part["packed"]))
    return np.frombuffer(content, part["as"]).reshape(part["shape"]) if "as" in part else content.decode()


def read(path):
    text = re.search(r'<script id="data"[^>]*>(.*?)</script>', path.read_text("utf-8"))[1]
    return json.loads(text, object_hook=unpack)


def drawn(page, owner="player"):
    """The origin of each body in the picture, by its name."""
    return dict(page.evaluate(f"{owner}.stage.picture.bodies.map(({{ name, pose }}) => [name, pose.slice(0, 3)])"))


def colours_at(page, *points):
    """Red, green and blue of the pixels at which points of the world are drawn."""
    script = """(points) => {
        const { stage } = player, canvas = document.querySelector("#scene canvas");
        const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
        stage.draw();
        copy.drawImage(canvas, 0, 0);
        const pixel = ([x, y]) => [...copy.getImageData(x * canvas.width, y * canvas.height, 1, 1).data].slice(0, 3);
        return points.map((point) => pixel(stage.camera.onScreen(point)));
    }"""
    return page.evaluate(script, [list(point) for point in points])
