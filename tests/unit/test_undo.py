"""Whatever a program does to a folder, an undo puts it back, and takes none of the person's own work."""

import asyncio
import contextlib
import os
import shutil
import stat
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pillion.changes import tree
from pillion.changes.recorder import Recorder
from pillion.changes.snapshots import Snapshots
from pillion.changes.undo import Restorer, steps_back
from pillion.core.client import Client
from pillion.core.home import Home
from pillion.core.workspace import Workspace


def contents(root):
    found = {}
    for folder, folders, files in os.walk(root):
        for path in (Path(folder, name) for name in folders + files):
            mode = path.lstat().st_mode
            data = os.readlink(path) if stat.S_ISLNK(mode) else path.read_bytes() if stat.S_ISREG(mode) else None
            found[str(path.relative_to(root))] = (oct(mode), data)
    return found


class Session:
    def __init__(self, home, root):
        self.root, self.warnings = root, []
        self.snapshots = Snapshots(Home(home))
        context = SimpleNamespace(conversation_id="c", turn_id="t", client=Client(), workspace=Workspace(None, [root]))
        self.recorder = Recorder(self.snapshots, context, lambda kind, message: self.warnings.append(message))

    async def run(self, program):
        async with self.recorder.around_program("r"):
            program()
        await self.recorder.settle()

    async def shell(self, command):
        await self.run(lambda: os.system(f"cd '{self.root}' && {command}"))

    async def undo(self):
        with self.snapshots.journal("c") as journal:
            result = await Restorer(journal, Client(), 1).run(steps_back(journal.changes()))
        return [[os.path.relpath(path, self.root) for path in paths] for paths in (result.restored, result.conflicts)]


@pytest.fixture
def session(home, workspace):
    return Session(home, workspace)


NAMES = st.lists(st.sampled_from(["a", "b", "文 件", "\udcff"]), min_size=1, max_size=3).map("/".join)
ACTS = st.lists(
    st.tuples(
        st.sampled_from(["write", "write", "remove", "move", "chmod", "link", "mkdir"]),
        NAMES,
        NAMES,
        st.sampled_from([b"", b"x\n", b"y\n", b"x\r\n", b"\0\xff"]),
        st.sampled_from([0o700, 0o755, 0o744]),
    ),
    max_size=8,
)


def act(root, acts):
    for verb, name, other, data, mode in acts:
        path = root / name
        with contextlib.suppress(OSError):
            if verb in ("write", "link", "mkdir"):
                path.parent.mkdir(parents=True, exist_ok=True)
            match verb:
                case "write":
                    path.write_bytes(data)
                case "remove":
                    shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
                case "move":
                    path.rename(root / other)
                case "chmod":
                    path.chmod(mode)
                case "link":
                    path.symlink_to(other)
                case "mkdir":
                    path.mkdir()


@settings(max_examples=60)
@given(ACTS, st.lists(ACTS, min_size=1, max_size=3))
def test_any_programs_are_undone_to_the_byte_and_the_mode(start, programs):
    async def check(folder):
        (root := folder / "project").mkdir()
        act(root, start)
        before, session = contents(root), Session(folder / "home", root)
        for acts in programs:
            await session.run(lambda acts=acts: act(root, acts))
        assert (await session.undo())[1] == session.warnings == []
        assert contents(root) == before

    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(check(Path(folder).resolve()))


async def test_a_write_that_keeps_the_size_and_the_time_is_noticed(session, workspace, write):
    file = write(workspace / "a.txt", "one")
    await asyncio.sleep(0.05)
    await session.shell("true")
    await session.shell("cp -p a.txt b.txt && printf two > a.txt && touch -r b.txt a.txt && rm b.txt")
    assert await session.undo() == [["a.txt"], []]
    assert file.read_text() == "one"


@pytest.mark.parametrize("command", ["rm .gitignore", "mv .env shown.txt", "mv data shown"])
async def test_an_ignored_file_that_comes_into_sight_is_never_removed(session, workspace, write, command):
    write(workspace / ".gitignore", ".env\ndata/\n")
    write(workspace / ".env", "the only copy")
    write(workspace / "data" / "deep" / "raw.csv", "the only copy")
    await asyncio.sleep(0.05)
    await session.shell(command)
    await session.undo()
    assert [data for _, data in contents(workspace).values()].count(b"the only copy") == 2
    assert (workspace / ".gitignore").exists()


async def test_the_persons_work_between_two_commands_or_after_them_stays(session, workspace, write):
    between, after = write(workspace / "between", "0"), write(workspace / "after", "0")
    await session.shell("mkdir new && for f in between after new/file; do printf 1 > $f; done")
    between.write_text("mine")
    await session.shell("printf 2 >> between")
    after.write_text("mine")
    write(workspace / "new" / "mine", "mine")
    assert await session.undo() == [["new/file"], ["after", "between"]]
    assert [path.read_text() for path in (between, after, workspace / "new" / "mine")] == ["mine2", "mine", "mine"]


async def test_nothing_is_written_through_a_link_that_has_replaced_a_folder(session, workspace, write, tmp_path):
    write(workspace / "docs" / "a.md", "text")
    await session.shell("rm docs/a.md")
    (workspace / "docs").rmdir()
    (outside := tmp_path / "outside").mkdir()
    (workspace / "docs").symlink_to(outside)
    assert await session.undo() == [[], ["docs/a.md"]]
    assert list(outside.iterdir()) == []


async def test_a_file_that_became_a_hard_link_is_restored_by_itself(session, workspace, write):
    one, other = write(workspace / "one", "1"), write(workspace / "other", "2")
    await session.shell("ln -f other one")
    assert await session.undo() == [["one"], []]
    assert (one.read_text(), other.read_text()) == ("1", "2")


async def test_a_file_that_is_too_large_to_keep_is_a_conflict(session, workspace):
    with (workspace / "video").open("wb") as file:
        file.truncate(33 * 1024 * 1024)
    await session.shell("printf short > video")
    assert await session.undo() == [[], ["video"]]


async def test_past_the_limit_the_program_runs_and_the_person_is_told(session, workspace, write, monkeypatch):
    monkeypatch.setattr(tree, "MAX_ENTRIES", 2)
    for name in "abc":
        write(workspace / name, name)
    await session.shell("rm a")
    assert not (workspace / "a").exists()
    with session.snapshots.journal("c") as journal:
        assert journal.gaps() == session.warnings
    assert "over 2 files" in session.warnings[0]


async def test_snapshots_go_with_their_last_conversation_or_with_age(session, home, workspace, write):
    write(workspace / "a", "a")
    await session.shell("rm a")
    session.snapshots.mirror(workspace).update("other")
    session.snapshots.erase("c")
    [mirror] = (home / "snapshots").iterdir()
    session.snapshots.erase("other")
    assert not mirror.exists()

    await session.shell("touch b")
    for days, left in ((6, 2), (8, 1), (31, 0)):
        for file in (home / "snapshots").iterdir():
            os.utime(file, (time.time() - days * 86_400,) * 2)
        session.snapshots.prune()
        assert len(list((home / "snapshots").iterdir())) == left
