"""The :help command. The terminal explains its own commands, and asks the service about the words of PDL2."""

from itertools import groupby

from pdlang.pendant.forms import FORMS, find_form, forms_by_topic
from pdlang.teach.commands.general import Explain
from pdlang.teach.service import PendantCommand, TeachingService

_FIRST_STEPS = {
    ":jog z -5": "Move by a step. :jog alone uses the arrow keys.",
    ":teach pick": "Name the place where the arm stands; then :save.",
    ":run": "Start the program. Ctrl-C holds it, and :start goes on.",
    ":help NAME": "On a command, a built-in or a $variable; or :help all.",
}


class Help(PendantCommand, frozen=True):
    """It goes through the service, so that its answer comes in order with the others."""

    topic: str

    is_urgent = True

    def carry_out(self, service: TeachingService) -> None:
        topic = self.topic
        if not topic:  # this fits a small terminal
            service.answer("Type any PDL2 statement, block, declaration or expression, or a command.")
            service.table((f"  {example}", meaning) for example, meaning in _FIRST_STEPS.items())
            groups = groupby(forms_by_topic(), lambda each: each.topic)
            service.table((name, " ".join(f":{each.name}" for each in group)) for name, group in groups)
        elif topic.lower() == "all":
            service.table((each.usage, each.help[0]) for each in forms_by_topic())
        else:
            if topic.startswith(":") or topic.lower() in FORMS:
                found = find_form(topic.removeprefix(":"))
                service.answer(found.usage, stands_out=True)
                service.answer("\n".join(f"  {line}" for line in found.help))
            if not topic.startswith(":"):
                Explain(topic, tuple(FORMS)).carry_out(service)
