"""The facts of a day or a week, for the model to narrate."""

from datetime import date, timedelta

from pillion.records.days import Span
from pillion.records.kinds import (
    BLOG_POST,
    DAILY_LOG,
    EXPERIENCE,
    IDEA,
    OPEN_STATUSES,
    PROJECT,
    PROJECT_LOG,
    TASK,
    WEBSITE,
)
from pillion.records.queries import MAX_LIMIT, Page, Where, matching
from pillion.records.store import RecordStore
from pillion_protocol.base import Json

TASKS_FOR_A_WEBSITE = 20
_FILED = {
    "experiences": EXPERIENCE,
    "projectLogs": PROJECT_LOG,
    "dailyLogs": DAILY_LOG,
    "blogPosts": BLOG_POST,
    "ideas": IDEA,
}
SECTIONS = dict.fromkeys(("tasksDone", "tasksOverdue", "tasksDue", "tasksOpenThen", "tasksOpen"), TASK) | _FILED
_OPEN = Where().among("r.status", OPEN_STATUSES)
_NONE = Where("0")


def sections(store: RecordStore, span: Span) -> dict[str, Page]:
    conditions = {"tasksDone": Where().during(span, "r.done_at"), "tasksOpen": _OPEN}
    if span[1] < store.today:
        # A cancelled task does not say when it was cancelled, so it is left out.
        then = Where(f"e.day <= ? AND (r.done_at > ? OR r.status IN {OPEN_STATUSES})", (str(span[1]),) * 2)
        conditions |= {"tasksOpenThen": then, "tasksOverdue": then.due((date.min, span[1])), "tasksDue": _NONE}
    else:
        coming = _OPEN.due(span).not_overdue(store.now)
        conditions |= {"tasksOpenThen": _NONE, "tasksOverdue": _OPEN.overdue(store.now), "tasksDue": coming}
    pages = {
        name: matching(store, kind, conditions.get(name, Where().during(span)), MAX_LIMIT)
        for name, kind in SECTIONS.items()
    }
    has_open_tasks = f"EXISTS (SELECT 1 FROM tasks WHERE website_id = r.id AND +status IN {OPEN_STATUSES})"
    return pages | {"websites": matching(store, WEBSITE, Where(has_open_tasks), MAX_LIMIT)}


def review(store: RecordStore, span: Span) -> Json:
    pages = sections(store, span)
    lists = {name: [record.row for record in page.records] for name, page in pages.items()}
    project_ids = dict.fromkeys(log["projectId"] for log in lists["projectLogs"])
    return {
        "from": span[0].isoformat(),
        "to": span[1].isoformat(),
        **lists,
        "projects": [store.get(PROJECT, project_id).row for project_id in project_ids],
        "websites": _with_open_tasks(store, pages["websites"]),
        "counts": {name: page.total for name, page in pages.items()},
        "days": [{"date": day, "total": sum(of.values()), **of} for day, of in activity(store, span).items()],
    }


def _with_open_tasks(store: RecordStore, websites: Page) -> list[Json]:
    entries = []
    for website in websites.records:
        # The plus keeps SQLite on the index of websites, which narrows more than that of statuses.
        where = Where("r.website_id = ?", (website.id,)).among("+r.status", OPEN_STATUSES)
        tasks, total = matching(store, TASK, where, TASKS_FOR_A_WEBSITE)
        entries.append({"website": website.row, "openTasks": [task.row for task in tasks], "openTaskCount": total})
    return entries


def activity(store: RecordStore, span: Span) -> dict[str, dict[str, int]]:
    days = (str(span[0] + timedelta(step)) for step in range((span[1] - span[0]).days + 1))
    return {day: _counts(store, day) for day in days}


def _counts(store: RecordStore, day: str) -> dict[str, int]:
    counts = {"tasksDone": store.value("SELECT count(*) FROM tasks WHERE done_at = ?", day)}
    for name, kind in _FILED.items():
        counts[name] = store.value("SELECT count(*) FROM entries WHERE type = ? AND day = ?", kind.name, day)
    return counts
