"""Serve the pendant's page, and use it as a person would."""

import contextlib
import json
import time
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pdlang
from pdlang.browser.view import PendantView
from pdlang.pendant.reading import requests_in
from pdlang.teach.service import TeachingService
from pdlang.teach.service_thread import ServiceThread

PATIENCE_S = 300  # kernels may have to be compiled


class Served:
    def __init__(self, view, thread, service):
        self.view, self.thread, self.url, self.replies = view, thread, view.url, []
        service.replies.subscribe(self.replies.append)

    def request(self, method, path, body=None, **headers):
        connection = HTTPConnection(urlsplit(self.url).netloc, timeout=300)
        with contextlib.closing(connection):
            connection.request(method, path if path[0] == "/" else urlsplit(self.url).path + path, body, headers)
            answer = connection.getresponse()
            return answer.status, answer.read().decode()

    def post(self, body):
        return self.request("POST", "command", body, Origin=f"http://{urlsplit(self.url).netloc}")

    def send(self, do, **fields):
        status, text = self.post(json.dumps({"do": do, **fields}))
        assert status == 200, text
        return json.loads(text)

    def type(self, text):
        """As at the prompt."""
        self.thread.submit(list(requests_in(pdlang.Source("", text))))

    @property
    def state(self):
        return json.loads(self.request("GET", "state")[1])["pendant"]

    @property
    def joints(self):
        return self.thread.snapshot.arm.joints

    def until(self, holds):
        """`holds` is given the service's snapshot."""
        deadline = time.monotonic() + PATIENCE_S
        while not holds(self.thread.snapshot):
            assert time.monotonic() < deadline, (self.thread.snapshot, self.replies)
            time.sleep(0.02)


@contextlib.contextmanager
def served(program=None, **options):
    with pdlang.Controller(debug=True, realtime=True, **options) as controller:
        service = TeachingService(pdlang.Workbench(controller, program))
        controller.step(0)
        thread = ServiceThread(service)
        with PendantView(service, thread) as view:
            pendant = Served(view, thread, service)
            thread.start()
            try:
                yield pendant
            finally:
                thread.end()
                thread.join()
    assert thread.failure is None
    assert "internal error" not in str(pendant.replies)


def pixel_of(page, *point_mm):
    script = """(point) => {
        const { left, top } = byId("scene").getBoundingClientRect();
        const [x, y] = pixelOf(live.stage.camera, times(point, 0.001));
        return [x + left, y + top];
    }"""
    return page.evaluate(script, list(point_mm))


def handle_pixel(page, name, share=0.5):
    """A point on a handle of the gizmo, that share of the way along its outline."""
    script = """([name, share]) => {
        const { left, top } = byId("scene").getBoundingClientRect();
        const path = document.querySelector(`[data-handle="${name}"] .grip`);
        const { x, y } = path.getPointAtLength(share * path.getTotalLength());
        return [x + left, y + top];
    }"""
    page.wait_for_function("byId('gizmo').style.visibility === ''")
    return page.evaluate(script, [name, share])


def drag_arrow(page, axis, mm):
    """By about that much, along an axis of the world. The button stays down."""
    tool = page.evaluate("times(live.stage.picture.arms[live.pendant.arm - 1].tool, 1000)")
    goal = [value + mm * (name == axis) for name, value in zip("xyz", tool, strict=True)]
    x, y = handle_pixel(page, f"arrow {axis}")
    (from_x, from_y), (to_x, to_y) = pixel_of(page, *tool), pixel_of(page, *goal)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + to_x - from_x, y + to_y - from_y, steps=2)


def shows_position(page, *xyz):
    """Waits until the picture, too, has the tool there."""
    script = "(goal) => distance(times(live.stage.picture.arms[live.pendant.arm - 1].tool, 1000), goal) < 0.01"
    page.wait_for_function(script, arg=list(xyz))
