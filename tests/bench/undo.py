"""The snapshots around a command, beside `git status`: `undo [FILES]`."""

import asyncio
import statistics
import subprocess
import sys
import time
from types import SimpleNamespace

from pillion.changes.recorder import Recorder
from pillion.changes.snapshots import Snapshots
from pillion.core.client import Client
from pillion.core.home import Home
from pillion.core.workspace import Workspace
from tests.bench.harness import milliseconds, report, scratch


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
        context = SimpleNamespace(conversation_id="c", turn_id="t", client=Client(), workspace=Workspace(home, [root]))

        async def command(snapshots):
            recorder, start = Recorder(snapshots, context, print), time.perf_counter()
            async with recorder.around_program("r"):
                file.write_text(str(start))
            result = time.perf_counter()
            await recorder.settle()
            return (result - start) * 1000, (time.perf_counter() - result) * 1000

        first, later = asyncio.run(command(Snapshots(home))), asyncio.run(command(warm := Snapshots(home)))
        runs = [(*asyncio.run(command(warm)), milliseconds(lambda: git("status"))) for _ in range(9)]
        rows = [
            ("The first command in the folder", *first, ""),
            ("The first of a later process", *later, ""),
            ("Any other", *map(statistics.median, zip(*runs, strict=True))),
        ]
    report(["ms", "The command waits", "After it, while the model is asked", "`git status`"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
