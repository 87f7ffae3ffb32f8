"""The :route command. It is here because the search lies above the teaching service."""

from pdlang.errors import PdlError
from pdlang.teach.service import PendantCommand, TeachingService, Waits

_TIME_LIMIT_S = 5.0  # the pendant does nothing else meanwhile


class ShowRoute(PendantCommand, frozen=True):
    """Print the statements that go from one point to another, among the things as they stand now. Nothing moves."""

    start: str
    goal: str
    margin_mm: float | None = None

    def carry_out(self, service: TeachingService) -> Waits:
        bench = service.bench
        yield lambda: bench.is_at_rest or bench.debugger.is_running
        if bench.debugger.is_running:
            raise PdlError("a route cannot be searched while the program runs", hint=":hold it first")
        from pdlang.layout.pendant_route import route_at_pendant  # the pendant starts sooner without

        service.answer(str(route_at_pendant(bench, self.start, self.goal, self.margin_mm, _TIME_LIMIT_S)))
