"""The personal records, as the person's own client works with them."""

from typing import Literal

from pydantic import Field

from pillion_protocol.base import Json, Model, Options, Params

RecordType = Literal["experience", "project", "website", "project_log", "task", "blog_post", "idea", "daily_log"]
FieldShape = Literal[
    "line", "label", "domain", "text", "tags", "choice", "day", "due", "rating", "reference", "instant"
]
ChangeAction = Literal["create", "update", "delete", "import"]
ExportFormat = Literal["jsonl", "md", "csv"]
DateOrder = Literal["dmy", "mdy"]


class RecordChoice(Model):
    value: str
    label: str


class RecordField(Model):
    name: str
    label: str
    shape: FieldShape = Field(description="`due` is a day, or a day and a time: `2027-03-05T15:00`.")
    required: bool
    nullable: bool
    default: str | None = None
    choices: list[RecordChoice]
    target: RecordType | None = Field(None, description="For a reference: the type whose id it holds.")


class RecordKind(Model):
    type: RecordType
    label: str
    plural: str
    fields: list[RecordField] = Field(description="Those that a person fills in, the title first.")


class RecordKinds(Model):
    kinds: list[RecordKind]
    today: str = Field(description="In the records' time zone.")


class Marked(Model):
    text: str
    matched: bool | None = None


class RecordView(Model):
    type: RecordType
    id: str
    title: str
    row: Json
    revision: str
    day: str = Field(description="The day that it is filed under.")
    overdue: bool | None = None
    heading: list[Marked] = Field(description="The title on one line, with what a search matched.")
    excerpt: list[Marked] = Field(description="The start of its text, or the passage that a search matched.")


class ListRecordsParams(Params):
    type: RecordType | None = None
    tasks: Literal["open", "overdue"] | None = Field(None, description="Only these tasks, the most pressing first.")
    offset: int = Field(0, ge=0, lt=2**53)
    limit: int = Field(20, ge=1, le=200)


class RecordList(Model):
    records: list[RecordView]
    total: int = Field(description="How many there are, before the limit.")


class SearchRecordsParams(Params):
    text: str
    type: RecordType | None = None
    limit: int = Field(20, ge=1, le=200)
    typing: bool = Field(False, description="The last word may be only the beginning of one.")


class RecordParams(Params):
    type: RecordType
    id: str


class SaveRecordParams(Params):
    type: RecordType
    fields: Options = Field(description="As in a patch. A type with no date of its own also takes `filedOn`.")
    id: str | None = Field(None, description="Absent adds a record.")
    revision: str | None = Field(None, description="Needed with `id`. A stale one is a `conflict`.")


class DeleteRecordParams(Params):
    type: RecordType
    id: str
    revision: str


class RecordChanged(Model):
    record: RecordView
    change: int | None = Field(None, description="For `undoRecordChange`. Absent when nothing changed.")


class RecordChange(Model):
    change: int
    action: ChangeAction
    description: str = Field(description="For people. It fits after “Undo”: deleting “Dune”.")


class RecordHistory(Model):
    undo: RecordChange | None = None
    redo: RecordChange | None = None


class RecordChangeParams(Params):
    change: int = Field(ge=0, lt=2**53)


class ReviewRecordsParams(Params):
    date: str | None = Field(None, description="Any day of the week. Absent means this week.")


class ReviewSection(RecordList):
    name: str = Field(description="As in `generate_weekly_review`.")
    label: str


class ReviewDay(Model):
    date: str
    counts: dict[str, int] = Field(description="By the sections' names.")


class RecordReview(Model):
    days: list[ReviewDay]
    sections: list[ReviewSection]


class ImportRecordsParams(Params):
    path: str = Field(description="The file. With `content`, only its name.")
    content: str | None = Field(None, description="The file's bytes in base64.")
    type: RecordType | None = Field(None, description="For rows that name none.")
    date_order: DateOrder | None = Field(None, description="How to read dates such as 03/05/2026.")


class RecordsImported(Model):
    imported: int
    skipped: int = Field(description="Rows that were here already.")
    types: dict[str, int]
    change: int | None = None


class ExportRecordsParams(Params):
    path: str | None = Field(None, description="Absent means a new file in the Downloads folder.")
    format: ExportFormat | None = Field(None, description="Absent goes by the file's ending.")
    types: list[RecordType] | None = None
    replace: bool = Field(False, description="Replace the file even if it is no export.")


class RecordsExported(Model):
    exported: int
    types: dict[str, int]
    path: str


class BackUpRecordsParams(Params):
    path: str | None = Field(None, description="Absent means a new file in `backups/`.")


class RecordsBackedUp(Model):
    path: str


class PurgeRecordsParams(Params):
    type: RecordType | None = None
    id: str | None = Field(None, description="One record with its past. Absent erases all that could be undone.")


class RecordsPurged(Model):
    erased: int = Field(description="The number of versions.")


class RecordSharing(Model):
    addresses: list[str] = Field(description="The remote providers that may be sent stored records.")


class RevokeRecordSharingParams(Params):
    address: str


class IndexRecordsParams(Params):
    enabled: bool = Field(True, description="False drops the vectors, and search goes by words alone.")


class RecordIndex(Model):
    enabled: bool = Field(description="Whether search goes by meaning too.")
    records: int
    waiting: int = Field(description="Records that have no vector yet.")
    download_bytes: int = Field(description="What `indexRecords` would download first.")
    problem: str | None = None
