"""From a rule file's text to a Rule. Reading gives problems and never raises."""

from pillion.core.errors import Unreadable
from pillion.core.guard import redact
from pillion.core.language import tr
from pillion.rules.formats import PRIVATE
from pillion.rules.header import read_with_header
from pillion.rules.imports import find_imports
from pillion.rules.links.block import own_text
from pillion.rules.rule import Problem, Rule, RuleLocation
from pillion_protocol.receipt import RuleMode


def read_rule(location: RuleLocation, content: str | Unreadable) -> Rule:
    if isinstance(content, Unreadable):
        problem = Problem("unreadable", tr("It is left out: {cause}.", cause=content.data["cause"]))
        mode: RuleMode = "manual" if location.format.glob_key else "glob" if location.folder else "always"
        return Rule(location, failure=content, mode=mode, problems=[problem])
    # A linked file must not bring the personal rules in a second time.
    content = own_text(content)
    if location.format is not PRIVATE:
        content = redact(content)
    if location.format.glob_key:
        return read_with_header(location, content)
    rule = Rule(location, content, mode="glob" if location.folder else "always")
    if location.format.per_folder and "@" in content:
        rule.imports = find_imports(content)
    return rule
