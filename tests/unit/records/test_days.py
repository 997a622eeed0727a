from datetime import date
from zoneinfo import ZoneInfo

import pytest

from pillion.core.errors import InvalidInput
from pillion.records import values
from pillion.records.days import due_day, period_span

SHANGHAI = ZoneInfo("Asia/Shanghai")


@pytest.mark.parametrize(
    "written",
    [
        *(
            "2026-03-05",
            "2026/3/5",
            "2026.3.5",
            "2026年3月5日",
            "2026 年 3 月 5 号",
            "２０２６－０３－０５",
            "20260305",
        ),
        *(" 2026-3-5 ", "2026-03-05 9:30", "2026-03-04T17:10:00Z", "2026年3月5日23:59"),
    ],
)
def test_common_spellings_of_a_day(written):
    assert values.day("date", written, SHANGHAI) == date(2026, 3, 5)


@pytest.mark.parametrize(
    "written",
    ["2026-02-30", "2026-13-01", "03/05/2026", "yesterday", "2026-03", "2026-03-051", "0001-01-01", "2026-03-05T25:00"],
)
def test_an_impossible_or_ambiguous_day_is_named(written):
    with pytest.raises(InvalidInput, match=f'date "{written}" (is not a real date|could be 2026-03-05 or 2026-05-03)'):
        values.day("date", written, SHANGHAI)


@pytest.mark.parametrize(
    ("due_in", "from_wednesday", "from_sunday"),
    [
        ("today", "2024-01-31", "2023-12-31"),
        ("tomorrow", "2024-02-01", "2024-01-01"),
        ("this-week", "2024-02-04", "2023-12-31"),
        ("next-week", "2024-02-05", "2024-01-01"),
        ("this-weekend", "2024-02-03", "2023-12-31"),
        ("next-weekend", "2024-02-10", "2024-01-06"),
        ("this-month", "2024-01-31", "2023-12-31"),
        ("next-month", "2024-02-29", "2024-01-31"),
    ],
)
def test_relative_due_days(due_in, from_wednesday, from_sunday):
    assert str(due_day(due_in, date(2024, 1, 31))) == from_wednesday
    assert str(due_day(due_in, date(2023, 12, 31))) == from_sunday


def test_periods():
    spans = {name: period_span(name, date(2025, 1, 1)) for name in ("this-week", "this-month", "this-year")}
    assert spans == {
        "this-week": (date(2024, 12, 30), date(2025, 1, 5)),
        "this-month": (date(2025, 1, 1), date(2025, 1, 31)),
        "this-year": (date(2025, 1, 1), date(2025, 12, 31)),
    }


def test_saved_at_ten_past_one_in_shanghai_is_filed_under_the_local_day(records, load, home, write):
    write(home / "config.toml", '[records]\ntimezone = "Asia/Shanghai"')
    records.list_personal_records()
    load(("idea", {"id": "late", "title": "night owl", "createdAt": "2026-03-04T17:10:00Z"}))
    assert records.found("owl", from_="2026-03-05", to="2026-03-05") == ["late"]
    assert records.found("owl", to="2026-03-04") == []
    assert records.generate_daily_review(date="2026-03-05")["counts"]["ideas"] == 1


def test_today_follows_the_configured_zone(records, home, write):
    days = []
    # These two are 26 hours apart, so they never share a day.
    for zone in ("Etc/GMT+12", "Etc/GMT-14"):
        write(home / "config.toml", f'[records]\ntimezone = "{zone}"')
        days.append(records.record_daily_log(summary="now")["row"]["date"])
    assert days[0] < days[1]
