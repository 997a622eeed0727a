"""The Records page in Chromium, against the real process."""

import re
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest
from playwright.sync_api import expect

from pillion.core.home import Home
from pillion.records.privacy import CONSENT_TOPIC
from tests.support.records import lend_embedding_model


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
    expect(tab.page.get_by_text("50 of 57 shown")).to_be_visible()
    tab.press("Show more")
    expect(rows).to_have_count(57)
    tab.find("searchbox", "Search records").fill("房东")
    expect(rows).to_contain_text(["周五和房东谈了续租"])
    tab.find("searchbox", "Search records").fill("")
    tab.press("Experiences")
    tab.page.get_by_text("<b>Dune</b>").click()

    tab.fill({"Rating, 0 to 10": "11", "Tags": 'sci-fi，沙漠, "Washington, DC"'})
    tab.press("Save")
    expect(tab.find("alert", within=tab.dialog)).to_contain_text("10")
    tool("update_personal_record", **address, expected_revision=film["revision"], patch={"note": "From elsewhere"})
    tab.fill({"Rating, 0 to 10": "8.5"})
    tab.press("Save")
    expect(rows).to_contain_text(["8.5"])
    row = tool("get_personal_record", **address)["row"]
    assert (row["rating"], row["tags"], row["note"]) == (8.5, ["sci-fi", "沙漠", "Washington, DC"], "From elsewhere")

    expect(rows).to_contain_text(["#Washington, DC"])
    rows.get_by_role("button").click()
    expect(tab.find("textbox", "Tags")).to_have_value('sci-fi, 沙漠, "Washington, DC"')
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
    tab.page.get_by_role("button", name="Undo", exact=True).last.click()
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
    done = date.fromisoformat(task["doneAt"])
    expect(tab.find("listitem", "Renew the certificate")).to_contain_text(f"{done:%b} {done.day}")
    tool("create_task", title="Made today")
    tab.press("Previous week")
    expect(tab.page.get_by_text("Nothing was recorded")).to_be_visible()
    expect(tab.find("checkbox", "Made today")).to_have_count(0)


def test_every_type_is_added_with_every_field_and_its_date(tab, sidecar):
    tab.go("Records")
    kinds = {kind["type"]: kind["label"] for kind in sidecar.call("listRecordKinds")["kinds"]}
    for type_name in sorted(kinds, key=lambda name: name not in ("project", "website")):
        tab.press("New record")
        tab.find("button", kinds[type_name], within=tab.dialog).click()
        expect(tab.find("button", "Save")).to_be_visible()
        for field in tab.dialog.locator("input, textarea").all():
            typed = {"date": "2024-02-29", "time": "15:00", "number": "5"}
            field.fill(typed.get(field.get_attribute("type"), "new.example.com"))
        for menu in tab.dialog.locator("select").all():
            menu.select_option(index=1)
        tab.press("Save")
        expect(tab.dialog).to_have_count(0)
        [record] = sidecar.call("listRecords", type=type_name)["records"]
        assert {name for name, value in record["row"].items() if not value} <= {"doneAt", "sourceType", "sourceId"}
        assert (record["day"], record["row"].get("dueAt", "2024-02-29T15:00")) == ("2024-02-29", "2024-02-29T15:00")
    expect(tab.page.get_by_text(re.compile(r"Was due Feb 29, 2024 3:00\sPM"))).to_be_visible()


def test_search_marks_the_passage_as_you_type_and_answers_a_question(tab, tool, home):
    tool("record_daily_log", summary="Monday", raw_text="Nothing much. " * 100 + "Then the dentist found a hole.")
    search = tab.go("Records").find("searchbox", "Search records")
    search.fill("denti")
    expect(tab.page.locator("mark")).to_have_text(["dentist"])
    search.fill("When did I see the dentist?")
    expect(tab.find("region", "Related")).to_contain_text("the dentist found a hole")
    lend_embedding_model(home)
    tool("record_daily_log", summary="下班后游了一千米")
    tab.press("Search by meaning")
    expect(tab.find("button", "Search by meaning")).to_have_count(0)
    search.fill("swimming")
    expect(tab.find("region", "Related").get_by_role("listitem").first).to_contain_text("游了")


def test_undo_takes_back_what_it_names_and_a_double_click_ticks_once(tab, tool):
    idea = tool("create_idea", title="draft")
    tool(
        "update_personal_record",
        type="idea",
        id=idea["row"]["id"],
        expected_revision=idea["revision"],
        patch={"title": "kept"},
    )
    for title in ("second", "first"):
        tool("create_task", title=title)
    tab.go("Records").press("To do")
    tab.find("checkbox", "first").dblclick(delay=150)
    expect(tab.find("checkbox", "first")).to_have_count(0)
    tab.find("textbox", "New task").fill("mistake")
    tab.page.keyboard.press("Enter")
    expect(tab.page.get_by_text("adding “mistake”")).to_be_visible()
    tab.press("Undo last change")
    expect(tab.find("checkbox", "mistake")).to_have_count(0)
    tab.press("Redo")
    expect(tab.find("checkbox", "mistake")).to_be_visible()
    assert [row["title"] for row in tool("query_tasks", statuses=["DONE"])["records"]] == ["first"]
    assert tool("search_personal_data", text="kept")["total"] == 1


def test_an_open_form_outlives_back_and_a_reload(tab, tool):
    tool("create_idea", title="Idea one")
    tab.go("Records").find("listitem", "Idea one").get_by_role("button").click()
    tab.fill({"Content": "half a thought"})
    for leave in (lambda: (tab.page.go_back(), tab.go("Records")), tab.page.reload):
        leave()
        expect(tab.find("textbox", "Content")).to_have_value("half a thought")


def test_records_are_imported_exported_and_erased(tab, tool, tmp_path, write):
    tab.go("Records").press("Manage")
    chooser, file = (
        tab.page.locator("input[type=file]"),
        write(tmp_path / "due.csv", "type;title;due\ntask;Rent;3/5/2026"),
    )
    chooser.set_input_files(file)
    expect(tab.find("alert")).to_contain_text("2026-03-05 or 2026-05-03")
    tab.page.get_by_label("Dates such as").select_option("dmy")
    chooser.set_input_files(file)
    expect(tab.page.get_by_text("importing due.csv")).to_be_visible()
    tab.press("CSV")
    saved = tab.page.get_by_text("Saved as").inner_text().removeprefix("Saved as ")
    assert "2026-05-03" in Path(saved).read_text("utf-8")
    tab.press("Undo last change")
    expect(tab.find("button", "Redo")).to_be_visible()
    tab.press("Erase now…")
    tab.press("Erase")
    expect(tab.page.get_by_text("Erased 1 version.")).to_be_visible()
    assert tool("query_tasks")["total"] == 0


def test_a_backup_keeps_a_record_that_is_then_erased_from_the_file(tab, tool, home):
    tool("create_idea", title="zanzibar")
    tab.go("Records").press("Manage")
    tab.press("Back up")
    backup = Path(tab.page.get_by_text("Saved as").inner_text().removeprefix("Saved as "))
    tab.press("Browse")
    tab.find("listitem", "zanzibar").get_by_role("button").click()
    tab.press("Erase…")
    tab.press("Cancel")
    assert tool("list_personal_records")["total"] == 1
    tab.press("Erase…")
    tab.press("Erase")
    expect(tab.page.get_by_text("Erased for good.")).to_be_visible()
    expect(tab.find("listitem", "zanzibar")).to_have_count(0)
    assert not any(b"zanzibar" in file.read_bytes() for file in home.glob("personal.db*"))
    tab.press("Manage")
    tab.page.locator("input[type=file]").set_input_files(backup)
    expect(tab.page.get_by_text("Imported 1 record.")).to_be_visible()
    assert tool("search_personal_data", text="zanzibar")["total"] == 1


def test_one_providers_consent_is_withdrawn(tab, sidecar, home):
    kept, withdrawn = "https://kept.example/v1", "https://withdrawn.example/v1"
    with closing(Home(home)) as opened:
        for address in (kept, withdrawn):
            opened.preferences.set(CONSENT_TOPIC, address, True)
    tab.go("Records").press("Manage")
    rows = tab.find("region", "Sharing").get_by_role("listitem")
    rows.filter(has_text=withdrawn).get_by_role("button", name="Withdraw").click()
    expect(rows).to_have_text([f"{kept}Withdraw"])
    assert sidecar.call("getRecordSharing")["addresses"] == [kept]
