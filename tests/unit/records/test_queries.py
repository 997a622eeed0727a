"""Queries, paging and the reviews."""

from datetime import timedelta


def found(result):
    assert result["count"] == len(result["records"])
    return [row["id"] for row in result["records"]]


def experience(key, category, action, title, day, *tags):
    row = {"id": key, "category": category, "action": action, "title": title, "occurredOn": day, "tags": tags}
    return "experience", row


def test_experiences_by_fields_and_by_text(records, load):
    load(
        experience("book", "book", "read", "失控", "2020-02-01", "Études"),
        experience("film", "movie", "watched", "失控玩家", "2020-03-01"),
        experience("early", "movie", "watched", "灵媒", "2020-01-01", "études-2"),
        ("idea", {"title": "失控"}),
    )
    assert found(records.query_experiences()) == ["film", "book", "early"]
    assert found(records.query_experiences(category=" Movie", action="WATCHED", to="2020-02-01")) == ["early"]
    assert found(records.query_experiences(tag="éTUDES")) == ["book"]
    assert set(found(records.query_experiences(text="失控"))) == {"book", "film"}
    assert found(records.query_experiences(text="失控 灵媒", match="any", category="movie", to="2020-02-01")) == [
        "early"
    ]
    assert records.query_experiences(limit=1)["total"] == 3


def test_tasks(records, load, store):
    yesterday, today, later = (str(store.today + timedelta(days)) for days in (-1, 0, 30))
    load(
        ("project", {"id": "p", "name": "Forge"}),
        ("website", {"id": "w", "name": "Blog", "domain": "blog.example"}),
        ("task", {"id": "done", "title": "t", "dueAt": yesterday, "status": "DONE"}),
        ("task", {"id": "undated", "title": "t", "websiteId": "w"}),
        ("task", {"id": "later", "title": "t", "dueAt": later, "projectId": "p", "status": "DOING"}),
        ("task", {"id": "urgent", "title": "t", "dueAt": today, "priority": "HIGH"}),
        ("task", {"id": "today", "title": "t", "dueAt": today}),
        ("task", {"id": "late", "title": "t", "dueAt": yesterday}),
    )
    assert found(records.query_tasks()) == ["late", "urgent", "today", "later", "undated", "done"]
    assert found(records.query_tasks(statuses=["DOING", "DONE"])) == ["later", "done"]
    assert found(records.query_tasks(due="overdue")) == ["late"]
    assert found(records.query_tasks(due="today")) == ["urgent", "today"]
    assert found(records.query_tasks(due="this-week", priority="HIGH")) == ["urgent"]
    assert found(records.query_tasks(project="forge")) == ["later"]
    assert found(records.query_tasks(website="blog.example")) == ["undated"]
    assert records.fails.query_tasks(project="Nowhere")["kind"] == "notFound"


def test_logs_posts_and_websites(records):
    log = records.record_project_log(project="Forge", title="a", date="2020-01-01", tags=["x"])["row"]
    records.record_project_log(project="Anvil", title="b")
    post = records.create_blog_post(title="a", status="DRAFT")["row"]
    records.create_blog_post(title="b", tags=["x"])
    site = records.register_website(name="a", domain="a.example", tags=["x"])["row"]
    records.register_website(name="b", domain="b.example")
    for arguments in ({"project": "Forge"}, {"tag": "X"}, {"to": "2020-01-01"}):
        assert records.query_project_logs(**arguments)["records"] == [log]
    assert records.query_blog_posts(status="DRAFT")["records"] == [post]
    assert records.query_websites(tag="x")["records"] == [site]


def test_pages_cover_every_record_once(records, load):
    load(*((name, {"id": f"{name}{number}", "title": "t"}) for number in range(5) for name in ("idea", "task")))
    seen, offset = [], 0
    while offset is not None:
        page = records.list_personal_records(limit=4, offset=offset)
        assert (page["total"], page["types"]) == (10, [key[:4] for key in found(page)])
        seen, offset = seen + found(page), page["nextOffset"]
    assert seen == [f"{name}{number}" for number in range(4, -1, -1) for name in ("task", "idea")]
    assert found(records.list_personal_records(type="idea", offset=3)) == ["idea1", "idea0"]


def test_reviews(records, load, store):
    load(
        ("project", {"id": "p", "name": "Forge"}),
        ("website", {"id": "w", "name": "Blog", "domain": "blog.example"}),
        ("website", {"name": "Idle", "domain": "idle.example"}),
        ("task", {"id": "done", "title": "t", "status": "DONE", "doneAt": "2026-03-02"}),
        ("task", {"id": "open", "title": "t", "websiteId": "w"}),
        ("task", {"title": "t", "status": "CANCELLED", "websiteId": "w"}),
        ("project_log", {"id": "log", "projectId": "p", "title": "t", "date": "2026-03-02"}),
        ("daily_log", {"id": "sunday", "summary": "s", "date": "2026-03-08"}),
        ("daily_log", {"summary": "the Sunday before", "date": "2026-03-01"}),
        ("blog_post", {"id": "post", "title": "t", "createdAt": "2026-03-04"}),
        ("idea", {"title": "the Monday after", "createdAt": "2026-03-09"}),
        experience("film", "movie", "watched", "t", "2026-03-04"),
    )
    week = records.generate_weekly_review(date="2026-03-05")
    lists = ("tasksDone", "tasksOpen", "projectLogs", "projects", "dailyLogs", "blogPosts", "ideas", "experiences")
    assert (week["from"], week["to"]) == ("2026-03-02", "2026-03-08")
    expected = [["done"], ["open"], ["log"], ["p"], ["sunday"], ["post"], [], ["film"]]
    assert [[row["id"] for row in week[name]] for name in lists] == expected
    assert [(entry["website"]["id"], entry["openTasks"]) for entry in week["websites"]] == [("w", week["tasksOpen"])]
    assert [day["total"] for day in week["days"]] == [2, 0, 2, 0, 0, 0, 1]
    day = records.generate_daily_review(date="2026-03-02")
    assert {name for name, count in day["counts"].items() if count} == {
        "tasksDone",
        "tasksOpen",
        "projectLogs",
        "websites",
    }
    assert records.generate_daily_review(days_ago=1)["date"] == str(store.today - timedelta(1))
    assert records.fails.generate_daily_review(days_ago=10**9)["kind"] == "invalid"


def test_a_review_counts_what_it_leaves_out(records, load):
    load(*(("task", {"title": "t"}) for _ in range(250)))
    review = records.generate_daily_review()
    assert (len(review["tasksOpen"]), review["counts"]["tasksOpen"]) == (200, 250)
