from datetime import date
from zoneinfo import ZoneInfo

import pytest

from pillion.core.errors import InvalidInput
from pillion.records import values
from pillion.records.days import due_day, period_span, with_plain_day
from pillion.records.kinds import TASK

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
        *("5-Mar-26", "2026年3月5日 星期四", "2026/3/5（周四）"),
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


def due(written):
    return values.cleaned(TASK.editable, {"dueAt": written}, SHANGHAI)["dueAt"]


@pytest.mark.parametrize(
    ("written", "stored"),
    {
        "5 Mar 2027 3pm": "05T15:00",
        "March 5, 2027 at 12 a.m.": "05T00:00",
        "2027-03-05 12:30 PM": "05T12:30",
        "5-Mar-27 3:05:00 PM": "05T15:05",
        "2027年3月5日 下午3点": "05T15:00",
        "2027年3月5日周五上午9点半": "05T09:30",
        "2027年3月5日15时20分": "05T15:20",
        "2027/3/5 下午 3:00:00": "05T15:00",
        "2027/3/5 中午1点": "05T13:00",
        "2027/3/5 凌晨12点": "05T00:00",
        "2027/3/5 晚上12点": "06T00:00",
        "2027-03-05T07:00:30.5Z": "05T15:00",
        "2027年3月5日 星期五": "05",
    }.items(),
)
def test_a_due_time_as_people_say_it(written, stored):
    assert due(written) == f"2027-03-{stored}"


@pytest.mark.parametrize("rest", [" 13am", " 3", " 24点", " 上午15点", " 3点75分", "1点", "t", " 3pm sharp"])
def test_a_time_that_is_none_is_refused(rest):
    with pytest.raises(InvalidInput, match="not a real date"):
        due(f"2027-03-05{rest}")


@pytest.mark.parametrize(
    ("written", "ahead", "behind"),
    [
        ("Tomorrow 3pm", "2027-01-07 3pm", "2027-01-07 3pm"),
        ("昨天", "2027-01-05", "2027-01-05"),
        ("friday", "2027-01-08", "2027-01-01"),
        ("周一下午3点", "2027-01-11 下午3点", "2027-01-04 下午3点"),
        ("wed", "2027-01-06", "2027-01-06"),
        ("Thu, 5 March 2026", "Thu, 5 March 2026", "Thu, 5 March 2026"),
        ("monthly", "monthly", "monthly"),
    ],
)
def test_days_near_a_wednesday(written, ahead, behind):
    assert [with_plain_day(written, date(2027, 1, 6), ahead=way) for way in (True, False)] == [ahead, behind]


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
