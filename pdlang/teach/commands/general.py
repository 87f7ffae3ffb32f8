"""Commands that run typed PDL2, explain a word, and leave."""

from pdlang.errors import PdlError, Source, did_you_mean
from pdlang.language.glossary import glossary
from pdlang.language.syntax.tokens import tokenise
from pdlang.teach.commands.points import Save, program_named
from pdlang.teach.replies import EntryEnded, some
from pdlang.teach.service import PendantCommand, Question, TeachingService, Waits


class Enter(PendantCommand, frozen=True):
    """Statements, declarations or an expression. If the service has asked a question, this is the answer."""

    source: Source

    @property
    def is_move(self) -> bool:
        words = (token.text.upper() for token in tokenise(self.source.text) if token.kind != "blank")
        return next(words, "") in ("MOVE", "MOVEFLY")  # also if the rest has a mistake

    def carry_out(self, service: TeachingService) -> Waits:
        text, console = self.source.text.strip(), service.bench.console
        if question := service.question:
            service.question = None
            question.take_answer(text)
        elif text.lower() in ("help", "quit", "exit") and console.symbol(text) is None:
            raise PdlError("the pendant's commands start with a colon", hint=f"type :{text.lower()}")
        elif text:
            yield (job := console.enter(self.source))
            service.replies.emit(EntryEnded())
            if job.text:
                service.answer(job.text)


class Misunderstood(PendantCommand, frozen=True):
    """Stands for what a client could not understand. It fails in its turn, and so stops what was to follow it."""

    error: PdlError
    was_a_move: bool = False

    @property
    def is_move(self) -> bool:
        return self.was_a_move

    def carry_out(self, service: TeachingService) -> None:
        raise self.error


class Explain(PendantCommand, frozen=True):
    """A built-in, a $variable, or a name in scope."""

    word: str
    client_words: tuple[str, ...] = ()  # which the client explains itself, so that they are not unknown

    is_urgent = True

    def carry_out(self, service: TeachingService) -> None:
        word = self.word.upper()
        terms = [term for term in glossary() if word in (term.name, term.name.split()[0], term.name.lstrip("$"))]
        for term in terms:
            if term.usage:
                service.answer(term.usage, stands_out=True)
                service.answer(f"  {term.summary}")
        if declaration := service.bench.console.describe(word):
            service.answer(declaration, stands_out=True)
        if declaration or self.word.lower() in self.client_words or any(term.usage for term in terms):
            return
        if not terms:
            known = [*self.client_words, *(term.name for term in glossary())]
            raise PdlError(f"there is no help on {self.word}", hint=did_you_mean(self.word, known))
        service.answer(f"{word} is a {terms[0].kind} of PDL2; see docs/language.md.")


class Quit(PendantCommand, frozen=True):
    """Brake and leave. If there are unsaved points or frames, the service first asks what to do with them."""

    def carry_out(self, service: TeachingService) -> None:
        points, frames = service.bench.points, service.bench.frames
        if service.is_script or not (points.unsaved or frames.unsaved):
            service.is_over = True
            return

        def save(name: str = "") -> None:
            Save(program_named(name) if name else None).carry_out(service)
            service.is_over = not (points.unsaved or frames.unsaved)

        def decide(answer: str) -> None:
            if answer.lower() in ("y", "yes") and points.program is None:
                service.question = Question("Name of the file: ", save)
            elif answer.lower() in ("y", "yes"):
                save()
            elif answer.lower() in ("n", "no"):
                points.discard()
                service.is_over = True

        service.bench.debugger.hold()
        if points.unsaved:
            service.remark(f"Unsaved points: {some(point.label for point in points.unsaved.values())}.")
        if frames.unsaved:
            service.remark(f"Unsaved frames: {some(frames.unsaved_names)}.")
        service.question = Question("Save them? yes, no or cancel: ", decide)
