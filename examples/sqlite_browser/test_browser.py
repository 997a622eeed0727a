"""The browser on a real sidecar and a scripted model. Needs pytest and pytest-asyncio."""

import contextlib
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
from browser import HOST, Browser

from pillion_client.testing import Reply


def sql(*statements):
    return Reply(calls=[("run_sql", {"sql": statement}) for statement in statements])


def names(file):
    with contextlib.closing(sqlite3.connect(file)) as database:
        return [name for [name] in database.execute("SELECT name FROM birds")]


@pytest.fixture
def file(tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "birds.db")) as database:
        database.executescript("CREATE TABLE birds (name TEXT); INSERT INTO birds VALUES ('wren'), ('kite')")
    return tmp_path / "birds.db"


@pytest.fixture
def asked():
    return []


@pytest.fixture
async def browser(start_sidecar, file, asked):
    """Its user says no to everything."""
    async with start_sidecar(host=HOST) as sidecar:
        browser = Browser(file, sidecar, confirm=asked.append)
        await browser.set_up()
        yield browser


async def test_reading_needs_no_question(browser, scripted_model, asked):
    reading = sql("WITH b AS (SELECT name FROM birds) SELECT max(name), 'DELETE', x'ff' FROM b")
    scripted_model.script(Reply(calls=[("list_tables", {})]), reading, "The wren.")
    assert (await browser.ask("Which bird is last?")).text == "The wren."
    first, second, third = scripted_model.requests
    assert HOST.prompt in first.system
    assert "CREATE TABLE birds" in first.text
    assert sorted(first.tool_names) == ["list_tables", "run_sql"]
    assert '[["birds", "table"]]' in second.text
    assert '[["wren", "DELETE", "ff"]]' in third.text
    assert asked == []


async def test_the_rest_asks_however_it_is_written(browser, scripted_model, asked, file):
    statements = [
        "/* SELECT */ DELETE FROM birds",
        "WITH b AS (SELECT 1) UPDATE birds SET name = 'crow'",
        "PRAGMA user_version = 7",
        f"ATTACH '{file}.new' AS other",
        f"VACUUM INTO '{file}.new'",
    ]
    before = file.read_bytes()
    scripted_model.script(sql(*statements), "I left it.")
    await browser.ask("Tidy up.")
    assert asked == statements
    assert "left as it is" in scripted_model.last.text
    assert (file.read_bytes(), Path(f"{file}.new").exists()) == (before, False)


async def test_what_only_looks_like_reading_cannot_write(browser, scripted_model, file):
    scripted_model.script(sql("SELECT 1; DELETE FROM birds", f"VACUUM INTO (SELECT '{file}.new')"), "It failed.")
    await browser.ask("Look.")
    assert (names(file), Path(f"{file}.new").exists()) == (["wren", "kite"], False)


def test_the_program_writes_after_a_yes_and_sends_the_new_schema(pillion_environment, scripted_model, file):
    scripted_model.script(sql("DELETE FROM birds WHERE name = 'kite'"), sql("CREATE TABLE nests (a)"), "Done.", "Two.")
    program = [sys.executable, Path(__file__).with_name("browser.py"), file]
    typed = "Change it.\ny\ny\nHow many tables?\n"
    output = subprocess.check_output(program, input=typed, env=pillion_environment, text=True)
    assert (output.count("[y/N]"), "Two." in output, names(file)) == (2, True, ["wren"])
    assert "CREATE TABLE nests" in str(scripted_model.last.messages[-1])
