"""Questions by words alone, totals, and tasks with times."""

from datetime import timedelta

import pytest

from pillion.records import views
from pillion.records.days import minute_of, week_of
from pillion.records.kinds import IDEA
from pillion.records.questions import named_time
from pillion.records.search import as_beginning, terms_of
from tests.support.records import ids


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("When did I last see the dentist?", "Dentist, two fillings"),
        ("What did Anna's sister say?", "Lunch with Anna"),
        ("我上次什么时候去的医院？", "陪爸爸去医院"),
        ("看牙", "牙医说要拔智齿"),
        ("photography", "Sorted old photos"),
    ],
)
def test_a_question_finds_its_record_first(records, question, answer):
    others = ("What I did when the train was late", "我的房东说的话")
    for title in (
        "Dentist, two fillings",
        "Lunch with Anna",
        "陪爸爸去医院",
        "牙医说要拔智齿",
        "Sorted old photos",
        *others,
    ):
        records.record_daily_log(summary=title)
    found = records.search_personal_data(text=question)
    assert (found["hits"], found["total"], found["related"][0]["row"]["summary"]) == ([], 0, answer)


def test_related_fills_up_the_limit_within_the_filters_and_only_without_match(records):
    both = records.create_idea(title="red bicycle")
    one = [records.create_idea(title=f"red {thing}") for thing in ("car", "door", "hat")]
    records.create_task(title="bicycle")
    near = records.near("red bicycle", types=["idea"], limit=3)
    assert (near[0], len(near), set(near[1:]) < set(ids(*one))) == (ids(both)[0], 3, True)
    assert "related" not in records.search_personal_data(text="red bicycle", match="all")
    assert records.near("red bicycle", to="2001-01-01") == []


def test_a_named_month_brings_its_record_first(records):
    may, _ = (records.record_daily_log(summary="Camping trip", date=day) for day in ("2023-05-20", "2023-08-02"))
    assert records.near("Where did we camp in May 2023?")[0] == ids(may)[0]


@pytest.mark.parametrize(
    ("question", "patterns"),
    [
        ("on 7 May, 2023?", ["2023-05-??", "2023-05-07"]),
        ("on May 7th?", ["????-05-??", "????-05-07"]),
        ("in June", ["????-06-??"]),
        ("2023年5月做了什么", ["2023-05-??"]),
        ("12月3日", ["????-12-??", "????-12-03"]),
        ("during 2022", ["2022-??-??"]),
        ("what may I read, 1984?", []),
    ],
)
def test_the_time_that_a_question_names(question, patterns):
    assert named_time(question) == patterns


def test_a_text_query_counts_all_its_matches_and_knows_categories(records, load):
    swims = [{"category": "sport", "action": "swam", "title": title} for title in ["swim"] * 15 + ["swimming"] * 42]
    load(*(("experience", row) for row in swims), ("idea", {"id": "idea", "title": "a sport for winter"}))
    for text in ("swim", "swam", "sport swim"):
        page = records.query_experiences(text=text)
        assert (page["count"], page["total"], records.search_personal_data(text=text)["total"]) == (20, 57, 57)
    assert records.found("sport")[0] == "idea"


@pytest.mark.parametrize(
    ("typed", "marked"),
    [("stories cafe", ["story", "Café"]), ("房东", ["房东"]), ("iphone 15", ["iPhone", "15"]), ("runnin", ["running"])],
)
def test_the_excerpt_is_the_passage_that_matched(records, store, typed, marked):
    text = "Straße filler. " * 500 + "A story at the Café: 和房东 running, iPhone15. History." + " More." * 500
    record = store.get(IDEA, ids(records.create_idea(title="t", content=text))[0])
    *terms, last = terms_of(store, typed)
    [shown] = views.views(store, [record], [*terms, as_beginning(last)])
    assert [part.text for part in shown.excerpt if part.matched] == marked
    assert sum(len(part.text) for part in shown.excerpt) < 220


def test_a_task_keeps_its_time_and_is_overdue_from_then_on(records, store):
    assert records.create_task(title="t", due_at="2099-03-05T15:00")["row"]["dueAt"] == "2099-03-05T15:00"
    dues = {"passed": minute_of(store.now - timedelta(minutes=2)), "all day": str(store.today)}
    for title, due in dues.items():
        records.create_task(title=title, due_at=due)
    assert [row["title"] for row in records.query_tasks(due="overdue")["records"]] == ["passed"]
    review = records.generate_daily_review()
    assert [[row["title"] for row in review[name]] for name in ("tasksOverdue", "tasksDue")] == [
        ["passed"],
        ["all day"],
    ]


def test_a_past_week_shows_the_tasks_that_were_open_at_its_end(records, store, load):
    early = {"createdAt": "2020-03-01T12:00:00Z", "status": "DONE"}
    load(
        ("task", {**early, "title": "finished in it", "doneAt": "2020-03-04"}),
        ("task", {**early, "title": "finished late", "doneAt": "2020-04-01", "dueAt": "2020-03-08T09:00"}),
        ("task", {"title": "made today"}),
    )
    review = views.review(store, week_of(store.today.replace(2020, 3, 4)))
    assert {each.name: [record.title for record in each.records] for each in review.sections if each.total} == {
        "tasksDone": ["finished in it"],
        "tasksOverdue": ["finished late"],
        "tasksOpenThen": ["finished late"],
    }
