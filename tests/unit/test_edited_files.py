"""A read that falls inside an editor's save. The save ends at the reader's pause, so no test depends on timing."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from pillion.app.application import App
from pillion.app.watcher import Watcher
from pillion.core import edited_files
from pillion.core.file_cache import read_or_explain
from pillion.core.files import MAX_TEXT_BYTES
from pillion.core.trust import read_texts
from pillion.providers.injection import load_policy

READERS = {
    "personal-rules.md": lambda app, path: app.personal_rules.get().content,
    "prompts/jvm.md": lambda app, path: app.personal_rules.get("jvm").content,
    "config.toml": lambda app, path: app.home.settings().text,
    "policy.md": lambda app, path: load_policy(app.home.path),
    "mcp.json": lambda app, path: read_texts([str(path)])[path],
    "skills/one/SKILL.md": lambda app, path: read_or_explain(str(path), MAX_TEXT_BYTES),
}
FIRST_STEPS = {"emptied": lambda path: path.write_bytes(b""), "moved aside": Path.unlink}


@pytest.fixture
def app(home, monkeypatch):
    # Logging is set up for the whole process, which other tests share.
    monkeypatch.setattr("pillion.app.application.start_logging", lambda home: None)
    app = App(home)
    yield app
    app.home.close()


@pytest.fixture
def clock(monkeypatch):
    """Stands still, counts the pauses, and runs `at_pause` in each."""
    clock = SimpleNamespace(pauses=0, at_pause=lambda: None, monotonic=lambda: 0)

    def sleep(seconds):
        clock.pauses += 1
        clock.at_pause()

    clock.sleep = sleep
    monkeypatch.setattr(edited_files, "time", clock)
    monkeypatch.setattr(edited_files.edited_files, "_gave_up_at", -float("inf"))
    return clock


def lengths_in_history(app):
    return [version.length for version in app.personal_rules.history.versions("global")]


@pytest.mark.parametrize("first_step", FIRST_STEPS)
@pytest.mark.parametrize("name", READERS)
def test_a_read_inside_a_save_gets_the_saved_text(app, home, write, clock, name, first_step):
    path = write(home / name, "# old")
    assert READERS[name](app, path) == "# old"
    FIRST_STEPS[first_step](path)
    clock.at_pause = lambda: write(path, "# newer")
    assert READERS[name](app, path) == "# newer"


@pytest.mark.parametrize("first_step", FIRST_STEPS)
def test_a_line_added_inside_a_save_keeps_the_rest_and_no_empty_version(app, home, write, clock, first_step):
    path = Path(app.personal_rules.save("old\n").path)
    FIRST_STEPS[first_step](path)
    clock.at_pause = lambda: write(path, "by hand\n")
    assert app.personal_rules.append("added").content == "by hand\nadded\n"
    assert lengths_in_history(app) == [14, 8, 4]


@pytest.mark.parametrize("first_step", FIRST_STEPS)
def test_files_that_stay_empty_cost_one_wait_between_them(app, home, write, clock, first_step):
    scopes = ["global", "jvm", "database"]
    for path in [Path(app.personal_rules.save("old", scope).path) for scope in scopes]:
        FIRST_STEPS[first_step](path)
    assert app.personal_rules.get().content == ""
    one_wait = clock.pauses
    assert [app.personal_rules.get(scope).content for scope in scopes] == ["", "", ""]
    assert clock.pauses == one_wait > 0
    app.personal_rules.note_hand_edits()
    assert lengths_in_history(app) == [0, 3]


def test_a_first_start_and_an_empty_save_wait_for_nothing(app, clock):
    assert app.personal_rules.get().content == ""
    app.personal_rules.save("old")
    assert (app.personal_rules.save("").content, clock.pauses) == ("", 0)


async def test_a_half_written_file_is_neither_announced_nor_kept(app, write):
    path, heard = Path(app.personal_rules.save("old").path), []
    client = SimpleNamespace(notify=lambda method, rules: method == "rulesChanged" and heard.append(rules.content))
    app.sessions.append(SimpleNamespace(locale=None, client=client))
    watcher = Watcher(app.personal_rules, app.conversations, app.sessions, None)
    await watcher.check_rules()
    for text in ("first half", "first half, second half"):
        write(path, text)
        await watcher.poll_rules()
    await watcher.poll_rules()
    assert (heard, lengths_in_history(app)) == (["first half, second half"], [23, 3])
