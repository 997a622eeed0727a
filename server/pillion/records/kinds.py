"""The eight record types. Validation, SQL, the index, the tools and the exports all follow these declarations."""

from typing import Literal

from pillion_protocol.records import FieldShape, RecordType

RELATION = "relation"
# In an export, the day of a record that has no date of its own. In another zone, createdAt would give another.
FILED_ON = "filedOn"


def _snake_case(name: str) -> str:
    return "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in name)


class Field:
    """A field that is neither `required` nor `nullable` has a default: empty, today, now or `default`."""

    def __init__(
        self,
        name: str,
        shape: FieldShape,
        *,
        required: bool = False,
        nullable: bool = False,
        choices: tuple[str, ...] = (),
        default: str | None = None,
        target: str = "",
        unique: bool = False,
        search: Literal["title", "tags", "body", "labels"] | None = None,
        automatic: bool = False,
        for_programs: bool = False,
    ) -> None:
        self.name, self.column, self.shape = name, _snake_case(name), shape
        self.required, self.nullable, self.unique = required, nullable, unique
        self.choices, self.default = choices, default or next(iter(choices), None)
        self.target = target
        self.search = search
        # The store sets it, and only an import may give it.
        self.automatic = automatic
        # No form shows it.
        self.for_programs = for_programs


class Kind:
    """`dated` names the field that a record is filed under; without one, that is the day of its creation."""

    def __init__(self, name: RecordType, prefix: str, *fields: Field, dated: str | None = None) -> None:
        self.name, self.table, self.prefix, self.dated = name, f"{name}s", prefix, dated
        self.fields: dict[str, Field] = {field.name: field for field in (_ID, *fields, _CREATED_AT)}
        self.editable = {field.name: field for field in fields if not field.automatic}
        self.by_column = {field.column: field for field in self.editable.values()}
        self.columns = [field.column for field in self.fields.values()]
        self.references = [field for field in fields if field.target]
        self.unique = [field for field in fields if field.unique]
        self.searched = [field for field in fields if field.search]
        self.title = next(field for field in fields if field.search == "title")


def _title(name: str = "title", *, unique: bool = False) -> Field:
    return Field(name, "line", required=True, unique=unique, search="title")


def _body(name: str) -> Field:
    return Field(name, "text", search="body")


def _status(*choices: str) -> Field:
    return Field("status", "choice", choices=choices)


def _optional_reference(name: str, target: str) -> Field:
    return Field(name, "reference", nullable=True, target=target)


_ID = Field("id", "line", automatic=True)
_CREATED_AT = Field("createdAt", "instant", automatic=True)
_UPDATED_AT = Field("updatedAt", "instant", automatic=True)
_TAGS = Field("tags", "tags", search="tags")
_DATE = Field("date", "day")
_RELATED_PROJECT = _optional_reference("relatedProjectId", "project")

EXPERIENCE = Kind(
    "experience",
    "exp",
    Field("category", "label", required=True, search="labels"),
    Field("action", "label", required=True, search="labels"),
    _title(),
    Field("occurredOn", "day"),
    Field("rating", "rating", nullable=True),
    _body("note"),
    _TAGS,
    dated="occurredOn",
)
PROJECT = Kind(
    "project",
    "prj",
    _title("name", unique=True),
    _body("description"),
    _status("ACTIVE", "PAUSED", "COMPLETED"),
    _UPDATED_AT,
)
PROJECT_LOG = Kind(
    "project_log",
    "log",
    Field("projectId", "reference", required=True, target="project"),
    _DATE,
    _title(),
    _body("content"),
    _status("DONE", "WIP", "BLOCKED"),
    _TAGS,
    dated="date",
)
TASK = Kind(
    "task",
    "task",
    _title(),
    _status("TODO", "DOING", "DONE", "CANCELLED"),
    Field("priority", "choice", choices=("LOW", "MEDIUM", "HIGH"), default="MEDIUM"),
    Field("dueAt", "due", nullable=True),
    Field("doneAt", "day", nullable=True, automatic=True),
    _optional_reference("projectId", "project"),
    _optional_reference("websiteId", "website"),
    Field("sourceType", "line", nullable=True, for_programs=True),
    Field("sourceId", "line", nullable=True, for_programs=True),
    _UPDATED_AT,
)
BLOG_POST = Kind(
    "blog_post",
    "post",
    _title(),
    _status("IDEA", "OUTLINE", "DRAFT", "REVIEW", "PUBLISHED"),
    _body("summary"),
    _body("content"),
    _TAGS,
    _RELATED_PROJECT,
    _UPDATED_AT,
)
WEBSITE = Kind(
    "website",
    "site",
    _title("name"),
    Field("domain", "domain", required=True, unique=True, search="title"),
    _body("repo"),
    _body("hosting"),
    _body("description"),
    _TAGS,
    _UPDATED_AT,
)
IDEA = Kind("idea", "idea", _title(), _body("content"), Field("category", "line", search="body"), _RELATED_PROJECT)
DAILY_LOG = Kind("daily_log", "day", _DATE, _title("summary"), _body("rawText"), dated="date")

# A type comes after those that it refers to.
KINDS: dict[str, Kind] = {
    kind.name: kind for kind in (EXPERIENCE, PROJECT, WEBSITE, PROJECT_LOG, TASK, BLOG_POST, IDEA, DAILY_LOG)
}
OPEN_STATUSES = ("TODO", "DOING")

LINK_FIELDS = {
    field.name: field
    for field in (
        Field("fromType", "choice", required=True, choices=tuple(KINDS)),
        Field("fromId", "line", required=True),
        Field("relationType", "line", default="relates-to"),
        Field("toType", "choice", required=True, choices=tuple(KINDS)),
        Field("toId", "line", required=True),
        _CREATED_AT,
    )
}
FIELDS = {name: kind.fields for name, kind in KINDS.items()} | {RELATION: LINK_FIELDS}

MATCHES = ("all", "any")
PERIODS = ("today", "this-week", "this-month", "this-year")
DUE_FILTERS = ("overdue", "today", "this-week")
DUE_IN = ("today", "tomorrow", "this-week", "next-week", "this-weekend", "next-weekend", "this-month", "next-month")
