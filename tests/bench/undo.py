"""The snapshots around a command, beside `git status`: `undo [FILES]`."""

import asyncio
import subprocess
import sys
import time
from types import SimpleNamespace

from pillion.changes.recorder import Recorder
from pillion.changes.snapshots import Snapshots
from pillion.core.home import Home
from pillion.core.workspace import Workspace
from tests.bench.harness import median_ms, milliseconds, report, scratch


def main(count=100_000):
    with scratch() as folder:
        root = folder / "project"
        for number in range(int(count)):
            (file := root / f"{number // 1000}/{number // 20}/{number}.py").parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f"value = {number}\n" * 20)
        time.sleep(2)

        def git(*words):
            subprocess.run(["git", "-c", "gc.auto=0", *words], cwd=root, check=True, stdout=subprocess.DEVNULL)

        git("init", "-q")
        git("-c", "core.bigFileThreshold=1", "add", ".")
        git("-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-qm", "First")
        home = Home(folder / "home")
        context = SimpleNamespace(conversation_id="c", turn_id="t", workspace=Workspace(home, [root]))

        def around(snapshots):
            async def command():
                async with Recorder(snapshots, context, print).around_program("r"):
                    file.write_text(str(time.time()))

            return lambda: asyncio.run(command())

        rows = [
            ("The first command in the folder", milliseconds(around(Snapshots(home)))),
            ("The first of a later process", milliseconds(warm := around(Snapshots(home)))),
            ("Any other, before and after together", median_ms(warm, 9)),
            ("`git status`", median_ms(lambda: git("status"), 9)),
        ]
    report(["", "ms"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
