"""The 26 tools, as the model sees them. They go with every request, so they are short, and the store checks more."""

from typing import Literal

from pillion.core.errors import NotConfigured
from pillion.core.language import tr
from pillion.records.kinds import (
    BLOG_POST,
    DAILY_LOG,
    DUE_FILTERS,
    DUE_IN,
    EXPERIENCE,
    IDEA,
    KINDS,
    MATCHES,
    PERIODS,
    PROJECT,
    PROJECT_LOG,
    TASK,
    WEBSITE,
    Kind,
)
from pillion_protocol.base import Json

# create adds, and shows nothing that was stored. read shows stored records. change alters or removes them.
Access = Literal["create", "read", "change"]

_TEXT: Json = {"type": "string"}
_INTEGER: Json = {"type": "integer"}


def _one_of(*choices: str) -> Json:
    return {"type": "string", "enum": list(choices)}


def _list_of(item: Json) -> Json:
    return {"type": "array", "items": item}


_SCHEMAS = {
    "tags": _list_of(_TEXT),
    "rating": {"type": "number"},
    "limit": _INTEGER,
    "offset": _INTEGER,
    "days_ago": _INTEGER,
    "patch": {"type": "object"},
    "permanent": {"type": "boolean"},
    "period": _one_of(*PERIODS),
    "match": _one_of(*MATCHES),
    "due": _one_of(*DUE_FILTERS),
    "due_in": _one_of(*DUE_IN),
    "statuses": _list_of(_one_of(*TASK.fields["status"].choices)),
    "types": _list_of(_one_of(*KINDS)),
}


class Declaration:
    """`action` names a function in actions.py. In `parameters`, a star marks those that are required."""

    def __init__(
        self,
        name: str,
        description: str,
        access: Access,
        action: str,
        parameters: str,
        kind: Kind | None = None,
        switch: str | None = None,
        **schemas: Json,
    ) -> None:
        self.name, self.description, self.access, self.action = name, description, access, action
        self.kind = kind
        # The setting that takes the tool away.
        self.switch = switch
        self.parameters = [word.rstrip("*") for word in parameters.split()]
        self.required = [word[:-1] for word in parameters.split() if word.endswith("*")]
        properties = {parameter: schemas.get(parameter) or self._schema_of(parameter) for parameter in self.parameters}
        self.schema: Json = {"type": "object", "properties": properties}
        if self.required:
            self.schema["required"] = self.required

    def is_on(self, config: Json) -> bool:
        """By config.toml as written. Validating it would slow the first turn, and any call reports a mistake."""
        return config.get("records", {}).get(self.switch) is not False

    def check_on(self, config: Json) -> None:
        if not self.is_on(config):
            raise NotConfigured(tr("records.{switch} is off.", switch=self.switch))

    def _schema_of(self, parameter: str) -> Json:
        field = self.kind.by_column.get(parameter) if self.kind else None
        return _one_of(*field.choices) if field and field.choices else _SCHEMAS.get(parameter, _TEXT)


def _creating(name: str, kind: Kind, description: str, parameters: str) -> Declaration:
    return Declaration(name, description, "create", "create", parameters, kind)


def _querying(name: str, kind: Kind, description: str, parameters: str) -> Declaration:
    return Declaration(name, description, "read", "query", f"{parameters} limit", kind)


_TYPE = _one_of(*KINDS)
_WINDOW = "from to period"
_REVISION = "expected_revision*"
_ENDS = "from_type* from_id* to_type* to_id* relation_type"

# A small context takes as many as fit, from the top, so those of daily use come first.
DECLARATIONS = (
    _creating(
        "record_experience",
        EXPERIENCE,
        "Record something watched, read, visited etc. E.g. category movie, action watched; rating 0-10",
        "category* action* title* rating occurred_on note tags",
    ),
    _creating(
        "create_task",
        TASK,
        "Add a task, to-do or reminder",
        "title* due_at due_in priority project website source_type source_id",
    ),
    _creating("record_daily_log", DAILY_LOG, "Add a diary entry", "summary* raw_text date"),
    _creating("create_idea", IDEA, "Save an idea", "title* content category related_project"),
    _creating(
        "record_project_log",
        PROJECT_LOG,
        "Log progress on a project, created if new",
        "project* title* content date status tags",
    ),
    Declaration(
        "search_personal_data", "Search by words or a question", "read", "search", f"text* match types {_WINDOW} limit"
    ),
    Declaration(
        "generate_daily_review", "Review a day", "read", "review_day", "date days_ago", switch="enable_daily_review"
    ),
    Declaration(
        "generate_weekly_review", "Review a week", "read", "review_week", "date", switch="enable_weekly_review"
    ),
    _querying("query_tasks", TASK, "List tasks", "statuses priority due project website"),
    _creating("create_project", PROJECT, "Add a project", "name* description status"),
    _creating("create_blog_post", BLOG_POST, "Add a blog post", "title* status summary content tags related_project"),
    _creating("register_website", WEBSITE, "Add a website", "name* domain* repo hosting description tags"),
    Declaration("get_personal_record", "Get a record and its revision", "read", "get", "type* id*", type=_TYPE),
    Declaration(
        "update_personal_record",
        'patch: only the camelCase row fields to change; "", [] or null clears',
        "change",
        "update",
        f"type* id* {_REVISION} patch*",
    ),
    Declaration("complete_task", "Mark a task done", "change", "complete", f"task_id* {_REVISION}", TASK),
    Declaration("delete_personal_record", "Delete a record", "change", "delete", f"type* id* {_REVISION} permanent"),
    Declaration(
        "update_task",
        "Change a task",
        "change",
        "update",
        f"task_id* {_REVISION} title status priority due_at due_in",
        TASK,
        due_at={"type": ["string", "null"]},
    ),
    Declaration(
        "update_blog_post",
        "Change a post",
        "change",
        "update",
        f"post_id* {_REVISION} title status summary content tags",
        BLOG_POST,
    ),
    _querying(
        "query_experiences", EXPERIENCE, "List films, books etc. recorded", f"category action text match {_WINDOW} tag"
    ),
    _querying("query_project_logs", PROJECT_LOG, "List project logs", f"project {_WINDOW} tag"),
    _querying("query_blog_posts", BLOG_POST, "List blog posts", "status tag"),
    _querying("query_websites", WEBSITE, "List websites", "tag"),
    Declaration(
        "list_personal_records",
        "List records, newest first",
        "read",
        "list",
        f"type {_WINDOW} limit offset",
        type=_TYPE,
    ),
    Declaration("undo_personal_change", "Undo a record's last update or delete", "change", "undo", "type id"),
    Declaration("link_personal_records", "Link two records", "create", "link", _ENDS),
    Declaration("unlink_personal_records", "Remove a link", "change", "unlink", _ENDS),
)
BY_NAME = {declaration.name: declaration for declaration in DECLARATIONS}
