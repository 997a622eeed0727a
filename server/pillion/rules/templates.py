"""Ready-made rules. Each is a Markdown file whose first line is its title."""

from pathlib import Path
from typing import Literal

from pillion.core.errors import NotFound
from pillion.core.language import language, tr
from pillion.core.text import one_line
from pillion_protocol.project_rules import RuleTemplate

_FOLDER = Path(__file__).parent / "template_texts"


def all_templates() -> list[RuleTemplate]:
    """Those in the reader's language first."""
    templates = []
    for path in sorted(_FOLDER.glob("*.md")):
        content = path.read_text(encoding="utf-8")
        title = content.partition("\n")[0].lstrip("# ")
        written_in: Literal["en", "zh"] = "zh" if path.stem.endswith("-zh") else "en"
        templates.append(RuleTemplate(id=path.stem, title=title, content=content, language=written_in))
    return sorted(templates, key=lambda template: template.language != language())


def find_template(template_id: str) -> RuleTemplate:
    templates = {template.id: template for template in all_templates()}
    if template_id not in templates:
        wanted, known = one_line(template_id, 64), ", ".join(templates)
        raise NotFound(tr("There is no template {wanted}. There are {known}.", wanted=wanted, known=known))
    return templates[template_id]
