import json
import os
import stat
import subprocess
import sys
from contextlib import suppress
from datetime import date, timedelta

import pytest

from tests.support.records import Records, sample_records, write_lines
from tests.support.sidecar import PILLION

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal or POSIX modes")


@pytest.fixture
def imported(cli, workspace):
    rows = [
        ("task", {"id": "t1", "title": "检查博客的 HTTPS 证书"}),
        ("idea", {"id": "i1", "title": "red \x1b[31m\x07 alert", "content": "one\ntwo"}),
    ]
    done = cli("records", "import", write_lines(workspace / "in.jsonl", rows))
    assert (done.stdout, done.stderr) == ("Imported 2 records (task 1, idea 1).\n", "")


def test_tables_for_people_and_json_for_scripts(cli, imported):
    heading, row = cli("records", "search", "博客", "证书").stdout.splitlines()
    assert (heading.split()[:3], row.split()[1:3]) == (["Day", "Type", "ID"], ["task", "t1"])
    assert json.loads(cli("records", "search", "alert", "x", "--any", "--json").stdout)["hits"][0]["row"]["id"] == "i1"
    assert json.loads(cli("records", "--json", "list", "task").stdout)["total"] == 1
    assert "--offset 1" in cli("records", "list", "--limit", "1").stderr
    shown = cli("records", "review", "week").stdout + cli("records", "show", "idea", "i1").stdout
    assert all(part in shown for part in ("Open tasks (1)", "New ideas (1)", "content: one\n  two"))
    assert not {"\x1b", "\x07"} & set(shown)


def test_failures_name_the_cause_and_exit_with_1(cli, home, workspace, write, imported):
    write(home / "config.toml", "[records]\nenable_weekly_review = false")
    for words, cause in {
        ("import", write(workspace / "bad.jsonl", '\n{"type": "idea"}')): "Line 2",
        ("import", "missing.jsonl"): "missing.jsonl: No such file",
        ("review", "--date", "2026-02-30"): "not a real date",
        ("review", "week"): "enable_weekly_review",
        ("export", home / "personal.db"): "one of Pillion's databases",
        ("backup", "in.jsonl"): "exists already",
    }.items():
        failed = cli("records", *words)
        assert (failed.returncode, failed.stdout, cause in failed.stderr) == (1, "", True), failed.stderr


@posix_only
def test_exports_and_backups_are_private_files(cli, workspace, imported, write, home):
    starts = {"out.jsonl": '{"type": "task"', "out.md": "# Personal records", "out.csv": '\ufeff"type","id"'}
    for name, start in starts.items():
        assert cli("records", "export", name).returncode == 0
        assert (workspace / name).read_text("utf-8").startswith(start)
    assert cli("records", "export", "-").stdout == (workspace / "out.jsonl").read_text("utf-8")
    assert cli("records", "backup", "copy.db").stdout == f"{workspace / 'copy.db'}\n"
    for path in (home / "personal.db", workspace / "copy.db", workspace / "out.csv"):
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
    write(home / "config.toml", f"[records]\ndatabase_path = '{workspace / 'copy.db'}'")
    assert "t1" in cli("records", "search", "证书").stdout


def test_undo_and_purge_while_a_sidecar_has_the_file_open(cli, sidecar, home):
    records = Records.of(sidecar)
    secret = records.create_idea(title="qzjxkwv")
    records.delete(secret)
    assert "qzjxkwv" in cli("records", "undo").stdout
    records.delete(secret)
    assert json.loads(cli("records", "purge", "--json").stdout) == {"erased": 1}
    assert not any(b"zjxkwv" in path.read_bytes() for path in home.glob("personal.db*"))
    assert cli("records", "undo").returncode == 1


def on_a_terminal(*words, typed=b""):
    import pty

    ours, theirs = pty.openpty()
    environment, shown = {**os.environ, "TERM": "xterm"}, b""
    with subprocess.Popen([*PILLION, *map(str, words)], stdin=theirs, stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        os.write(ours, typed)
        with suppress(OSError):
            while data := os.read(ours, 65536):
                shown += data
    os.close(ours)
    return shown.decode()


@posix_only
def test_a_terminal_gets_a_progress_bar_and_a_question(tmp_path):
    shown = on_a_terminal("records", "import", write_lines(tmp_path / "many.jsonl", sample_records(12_100)))
    assert all(part in shown for part in ("Importing", "100%", "Imported 12,100 records"))
    assert "Nothing was erased" in on_a_terminal("records", "purge", typed=b"n\n")


def test_a_day_with_tasks_and_a_diary(cli):
    late = json.loads(cli("records", "add", "task", "Pay", "rent", "--due", "5 Mar 2020 9:30", "--json").stdout)["row"]
    assert (late["title"], late["dueAt"]) == ("Pay rent", "2020-03-05T09:30")
    cli("records", "add", "task", "Buy milk", "--due", "tomorrow")
    cli("records", "add", "diary", "Quiet day", "--text", "-", stdin="Told two stories to the dentist.")
    overdue = cli("records", "tasks", "--overdue").stdout
    assert ("overdue since 2020-03-05 09:30" in overdue, "milk" in overdue) == (True, False)
    assert "Several ids" in cli("records", "show", "task_").stderr
    assert "DONE" in cli("records", "done", late["id"][5:13]).stdout
    assert "status: DONE" in cli("records", "show", late["id"][:13]).stdout
    assert "two [stories] to the [dentist]" in cli("records", "search", "What story did the dentist hear?").stdout


def test_an_undo_names_what_it_took_back(cli, imported):
    assert cli("records", "undo").stdout.startswith("Undid importing in.jsonl.")
    assert cli("records", "redo").stdout == "Redid importing in.jsonl.\n"
    assert json.loads(cli("records", "list", "--json").stdout)["total"] == 2


def test_a_piped_no_erases_nothing_and_a_diary_is_not_replaced(cli, imported, workspace, write):
    assert "Nothing was erased" in cli("records", "purge", "idea", "i1", stdin="n\n").stderr
    assert "Versions erased: 1." in cli("records", "purge", "i1", stdin="y\n").stdout
    diary = write(workspace / "diary.md", "Dear diary")
    assert (cli("records", "export", "diary.md").returncode, diary.read_text()) == (1, "Dear diary")


def test_days_and_types_are_typed_as_people_say_them(cli):
    task = json.loads(cli("records", "add", "任务", "交报告", "--due", "明天下午3点", "--json").stdout)["row"]
    entry = json.loads(cli("records", "add", "diary", "Swam", "--date", "yesterday", "--json").stdout)["row"]
    assert task["dueAt"] == f"{date.fromisoformat(entry['date']) + timedelta(2)}T15:00"
    assert "Swam" in cli("records", "list", "diary", "--to", "昨天").stdout


@posix_only
@pytest.mark.parametrize("left", ["no folder", "an empty folder", "a dangling link"])
def test_a_database_on_an_absent_drive_is_not_an_empty_one(cli, spawn, home, tmp_path, write, left):
    drive, away = tmp_path / "drive", tmp_path / "away"
    write(home / "config.toml", f"[records]\ndatabase_path = '{drive / 'mine.db'}'")
    assert cli("records", "add", "idea", "kept").returncode == 0
    drive.rename(away)
    if left != "no folder":
        drive.mkdir()
    if left == "a dangling link":
        write(home / "config.toml", "")
        (home / "personal.db").symlink_to(drive / "mine.db")
    assert "Cannot read" in cli("records", "add", "idea", "lost").stderr
    records = Records.of(spawn())
    assert records.fails.query_tasks()["kind"] == "unreadable"
    assert list(drive.glob("*")) == []
    away.replace(drive)
    assert records.list_personal_records()["total"] == 1
