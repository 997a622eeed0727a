"""The Records page in Chromium, against the real process."""

import re

import pytest
from playwright.sync_api import expect


@pytest.fixture
def tool(sidecar):
    """Calls a record tool from another process."""

    def call(tool_name, /, **arguments):
        result = sidecar.call("callTool", name=tool_name, arguments=arguments)
        assert not result.get("isError"), result
        return result["data"]

    return call


def test_records_are_browsed_searched_edited_and_restored(tab, tool):
    film = tool("record_experience", category="movie", action="watched", title="<b>Dune</b>", rating=7)
    address = {"type": "experience", "id": film["row"]["id"]}
    tool("record_daily_log", summary="周五和房东谈了续租")
    for n in range(55):
        tool("create_idea", title=f"Idea {n}")
    rows = tab.go("Records").find("listitem", within=tab.find("main"))
    expect(rows).to_have_count(50)
    tab.press("Show more")
    expect(rows).to_have_count(57)
    tab.find("searchbox", "Search records").fill("房东")
    expect(rows).to_contain_text(["周五和房东谈了续租"])
    tab.find("searchbox", "Search records").fill("")
    tab.press("Experiences")
    tab.page.get_by_text("<b>Dune</b>").click()

    tab.fill({"Rating, 0 to 10": "11", "Tags": "sci-fi，沙漠"})
    tab.press("Save")
    expect(tab.find("alert", within=tab.dialog)).to_contain_text("10")
    tool("update_personal_record", **address, expected_revision=film["revision"], patch={"note": "From elsewhere"})
    tab.fill({"Rating, 0 to 10": "8.5"})
    tab.press("Save")
    expect(tab.find("alert", within=tab.dialog)).to_contain_text("changed elsewhere")
    tab.press("Save")
    expect(rows).to_contain_text(["8.5"])
    row = tool("get_personal_record", **address)["row"]
    assert (row["rating"], row["tags"], row["note"]) == (8.5, ["sci-fi", "沙漠"], "From elsewhere")

    rows.get_by_role("button").click()
    tab.press("Delete")
    expect(rows).to_have_count(0)
    tab.press("Undo last change")
    expect(rows).to_contain_text(["8.5"])


def test_a_task_is_added_ticked_off_and_counted_in_the_review(tab, tool):
    tab.go("Records").press("To do")
    tab.find("textbox", "New task").fill("Renew the certificate")
    tab.page.keyboard.press("Enter")
    box = tab.find("checkbox", "Renew the certificate")
    box.click()
    expect(box).to_have_count(0)
    tab.press("Undo")
    expect(box).not_to_be_checked()
    box.click()
    expect(box).to_have_count(0)
    [task] = tool("query_tasks", statuses=["DONE"])["records"]
    assert task["doneAt"]

    tab.press("Weekly review")
    days = tab.find("list", "Activity by day").get_by_role("listitem")
    expect(days).to_have_count(7)
    expect(days.filter(has_text="1")).to_have_accessible_name(re.compile("day: Tasks done 1$"))
    expect(box).to_be_checked()
    tab.press("Previous week")
    expect(tab.page.get_by_text("Nothing was recorded")).to_be_visible()


def test_every_field_of_every_type_can_be_saved(tab, tool):
    made = [
        tool("create_project", name="project"),
        tool("register_website", name="website", domain="example.com"),
        tool("create_task", title="task"),
        tool("record_experience", category="book", action="read", title="experience"),
        tool("record_project_log", project="project", title="project_log"),
        tool("create_idea", title="idea"),
        tool("create_blog_post", title="blog_post"),
        tool("record_daily_log", summary="daily_log"),
    ]
    tab.go("Records")
    for record in made:
        tab.find("listitem", record["type"]).get_by_role("button").click()
        expect(tab.dialog).to_be_visible()
        for field in tab.dialog.locator("input, textarea").all():
            field.fill({"date": "2024-02-29", "number": "5"}.get(field.get_attribute("type"), "new.example.com"))
        for menu in tab.dialog.locator("select").all():
            menu.select_option(index=1)
        tab.press("Save")
        expect(tab.dialog).to_have_count(0)
        row = tool("get_personal_record", type=record["type"], id=record["row"]["id"])["row"]
        assert "new.example.com" in row.values()
        assert {name for name, value in row.items() if not value} <= {"doneAt", "sourceType", "sourceId"}
