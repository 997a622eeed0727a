"""Search against ripgrep and the picker in 100,000 files, and edits of long files at two sizes."""

import random
import statistics
import subprocess

from pillion.core.diffs import unified_diff
from pillion.core.guard import redact
from pillion.hosts.lsp.documents import Documents
from pillion.hosts.lsp.params import DocumentEvent
from pillion.tools.workspace.line_ends import with_ends_of
from pillion.tools.workspace.nearest import nearest_text
from tests.bench.harness import median_ms, milliseconds, p95, report, scratch
from tests.support.model import MockModel
from tests.support.programs import program
from tests.support.sidecar import Sidecar
from tests.support.tool_calls import call

WORDS = ["core", "util", "api", "model", "view", "store", "net", "parse", "render", "user", "order", "form", "auth"]
RUNS = 7


def make_tree(root):
    """2,000 folders of 50 files with 60 lines each, under a .gitignore of 200 lines."""
    chance = random.Random(1)
    for number in range(2000):
        folder = root / f"{WORDS[number // 40 % 13]}{number // 40}" / f"{chance.choice(WORDS)}_{number}"
        folder.mkdir(parents=True)
        for file in range(50):
            text = f"def {chance.choice(WORDS)}(request):\n    return compute(request.value) + {file}\n" * 30
            (folder / f"{'_'.join(chance.sample(WORDS, 2))}{file}.py").write_text(text)
    (folder / "last.py").write_text("class NeedleError:\n")
    (root / ".gitignore").write_text("".join(f"*.x{number}\n/out{number}/\n" for number in range(100)))


def search(sidecar, root, pattern):
    """The two take turns, so that a change in the machine's load hits both."""
    command, theirs, ours = [program("rg"), "-Sn", "--hidden", "--no-require-git", pattern, "."], [], []
    assert call(sidecar, "search_files", pattern=pattern)["text"].endswith("last.py:1: class NeedleError:")
    for _ in range(RUNS):
        theirs.append(milliseconds(lambda: subprocess.run(command, cwd=root, capture_output=True, check=True)))
        ours.append(milliseconds(lambda: call(sidecar, "search_files", pattern=pattern)))
    theirs, ours = statistics.median(theirs), statistics.median(ours)
    return f"`{pattern}`", theirs, ours, ours / theirs


def picker(sidecar):
    first = milliseconds(lambda: sidecar.call("findFiles", query=""))
    queries = [text[:length] for text in ("authform", "net order.py", "user9/view") for length in range(1, 9)]
    times = [milliseconds(lambda query=query: sidecar.call("findFiles", query=query)) for query in queries * 3]
    return "`findFiles`", first, statistics.median(times), p95(times)


def long_files(scale):
    lock = "".join(
        f'"p{n}": {{\n  "version": "1.{n % 9}",\n  "from": "old",\n  "dev": true\n}},\n' for n in range(2000 * scale)
    )
    changed = lock.replace("old", "new")
    shuffled = "".join(random.Random(1).sample(lock.splitlines(True), 10_000 * scale))
    opened = {"uri": "untitled:1", "text": "let value = 1;\n" * 8000 * scale}
    spans = [
        {"start": {"line": n, "character": 4}, "end": {"line": n, "character": 9}} for n in range(0, 8000 * scale, 5)
    ]
    event = {"textDocument": opened, "contentChanges": [{"range": span, "text": "count"} for span in reversed(spans)]}
    documents = Documents()
    documents.open(DocumentEvent.model_validate(event))
    works = {
        "`didChange`: 1,600 edits in 8,000 lines": lambda: documents.change(DocumentEvent.model_validate(event)),
        "Diff of a `replace_all` in 10,000 lines": lambda: unified_diff(lock, changed, "a", "b"),
        "Diff of those lines, shuffled": lambda: unified_diff(lock, shuffled, "a", "b"),
        "Keeping their mixed line ends": lambda: with_ends_of(lock.replace(",\n", ",\r\n"), changed),
        "The nearest text in them": lambda: nearest_text(lock, '"p77": {\n"version": "2.0",'),
        "Looking for secrets in them": lambda: redact(lock),
    }
    return {name: median_ms(work, 3) for name, work in works.items()}


def main():
    usual, tenfold = long_files(1), long_files(10)
    report(("Long files", "ms", "Ten times the size, ms"), [(name, usual[name], tenfold[name]) for name in usual])
    with scratch() as folder, MockModel() as model, Sidecar(model.environment()) as sidecar:
        make_tree(root := folder / "project")
        sidecar.initialize(root)
        print()
        rows = [search(sidecar, root, pattern) for pattern in ("needleerror", r"class\s+\w+Error\b")]
        report(("Search in 100,000 files", "ripgrep, ms", "`search_files`, ms", "Ratio"), rows)
        print()
        report(("In 100,000 files", "First call, ms", "Warm, ms", "p95, ms"), [picker(sidecar)])


if __name__ == "__main__":
    main()
