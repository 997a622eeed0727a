"""What the sandbox adds to a command, from the client's request to its reply."""

import statistics
import subprocess

from tests.bench.harness import cpu_seconds, median_ms, milliseconds, report, scratch
from tests.support.model import MockModel
from tests.support.shell import commit_all, run
from tests.support.sidecar import Sidecar

BARE = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "true"]
RUNS = 60
# Files, and folders.
WORKSPACES = ((100, 10), (100_000, 1000), (100_000, 10_000))


def alone():
    subprocess.run(BARE, check=True)


def measure(model, root, files, folders):
    for number in range(folders):
        (folder := root / f"part{number % 50}" / f"module{number}").mkdir(parents=True)
        for each in range(files // folders):
            (folder / f"file{each}.py").touch()
    commit_all(root)
    (root / ".env").write_text("A=1\n")
    with Sidecar(model.environment()) as sidecar:
        sidecar.initialize(root)

        def true():
            assert run(sidecar, "true")["data"] == {"exitCode": 0, "sandboxed": True}

        first = milliseconds(true)
        # The second and third command set up the watch on a large workspace.
        median_ms(true, 3)
        began = cpu_seconds(sidecar.process)
        times, bare = zip(*((milliseconds(true), milliseconds(alone)) for _ in range(RUNS)), strict=True)
        cpu = (cpu_seconds(sidecar.process) - began) * 1000 / RUNS
    return files, folders, first, min(times), statistics.median(times), cpu, min(bare), statistics.median(bare)


def main():
    with scratch() as folder, MockModel() as model:
        rows = [measure(model, folder / f"project{number}", *size) for number, size in enumerate(WORKSPACES)]
    report(
        ["Files", "Folders", "First, ms", "Best", "Median", "Sidecar's CPU", "bubblewrap alone: best", "Median"], rows
    )


if __name__ == "__main__":
    main()
