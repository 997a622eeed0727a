"""What the model reads of a result: a line of JSON for each row, so that no stored text can pose as anything else."""

import json
from collections.abc import Iterable

from pillion.core.diffs import unified_diff
from pillion.core.text import one_line
from pillion.records.changes import RowVersions
from pillion.records.reviews import SECTIONS
from pillion.records.store import Record
from pillion_protocol.base import Json

PREVIEW_LENGTH = 300
ROWS_IN_A_REVIEW_SECTION = 40
_INSTANTS = ("createdAt", "updatedAt")
_CUT = "… [cut; get_personal_record has all of it]"


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def brief(row: Json, day: str | None = None, length: int = PREVIEW_LENGTH) -> str:
    """Without empty fields and UTC instants, which the model would take for local days."""
    shown = {
        name: value[:length] + _CUT if isinstance(value, str) and len(value) > length else value
        for name, value in row.items()
        if value not in (None, "", []) and name not in _INSTANTS
    }
    return as_json({**shown, "createdOn": day} if day else shown)


def line(record: Record) -> str:
    return f"{record.kind.name} {brief(record.row, None if record.kind.dated else record.day)}"


def listing(heading: str, records: Iterable[Record]) -> str:
    return "\n".join([heading, *map(line, records)])


def review(facts: Json) -> str:
    days = facts["from"] if facts["from"] == facts["to"] else f"{facts['from']} to {facts['to']}"
    lines = [f"Review of {days}. tasksOpen is as of now; tasksOpenThen and tasksOverdue, of a past period's end."]
    rows = {name: facts[name] for name in SECTIONS}
    rows["websites"] = [
        {**{name: entry["website"][name] for name in ("id", "name", "domain")}, "openTasks": entry["openTaskCount"]}
        for entry in facts["websites"]
    ]
    project_names = {project["id"]: project["name"] for project in facts["projects"]}
    rows["projectLogs"] = [{"project": project_names[log["projectId"]], **log} for log in facts["projectLogs"]]
    for name in ("tasksOverdue", "tasksDue", "tasksOpenThen"):
        rows[name] = [{field: task[field] for field in ("id", "title", "dueAt")} for task in facts[name]]
    for name, section in rows.items():
        total, shown = facts["counts"][name], section[:ROWS_IN_A_REVIEW_SECTION]
        lines.append(f"{name}: {total}" + (f", of which the first {len(shown)}:" if total > len(shown) else ""))
        lines += map(brief, shown)
    return "\n".join(lines)


def difference(change: RowVersions) -> str:
    """For the person who approves the change."""
    names = [f"{r.kind.name} {r.id} {as_json(one_line(r.title, 60))}" for r in change if r]
    return unified_diff(_field_lines(change.before), _field_lines(change.after), names[0], names[-1])


def _field_lines(record: Record | None) -> str:
    fields = record.row.items() if record else ()
    return "".join(f"{name}: {as_json(value)}\n" for name, value in fields if name not in ("id", *_INSTANTS))
