"""What the sandbox adds to a command, from the client's request to its reply."""

import statistics
import subprocess

from tests.bench.harness import median_ms, milliseconds, p95, report, scratch
from tests.support.model import MockModel
from tests.support.shell import commit_all, run
from tests.support.sidecar import Sidecar

BARE = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "true"]
# Files, and folders.
WORKSPACES = ((100, 10), (100_000, 1000), (100_000, 10_000))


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

        first, times = milliseconds(true), [milliseconds(true) for _ in range(40)]
    return files, folders, first, statistics.median(times), p95(times), median_ms(lambda: subprocess.run(BARE))


def main():
    with scratch() as folder, MockModel() as model:
        rows = [measure(model, folder / f"project{number}", *size) for number, size in enumerate(WORKSPACES)]
    report(["Files", "Folders", "First, ms", "Median, ms", "p95, ms", "bubblewrap alone, ms"], rows)


if __name__ == "__main__":
    main()
