"""What rule files and skills add to a warm turn, in a workspace of 100,000 files."""

import os
import statistics
import time

from tests.bench.harness import milliseconds, report, scratch
from tests.support.model import MockModel
from tests.support.sidecar import Sidecar

FILES, RUNS = 100_000, 60
BODY = "Keep each function short, and name things for what they are.\n" * 30
# A folder, a file's ending, and its header. One rule in fifty is always sent.
KINDS = [
    (".cursor/rules", ".mdc", "description: Rule {n}\nglobs: src/part{n}/**/*.py, *.e{n}\nalwaysApply: false"),
    (".github/instructions", ".instructions.md", "applyTo: '**/part{n}/*.{{py,pyi}}'"),
    (".claude/rules", ".md", "paths:\n  - src/part{n}/**"),
    (".cursor/rules", ".mdc", "description: Use when: working on topic {n}"),
    (".windsurf/rules", ".md", "trigger: manual"),
]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def add_sources(root):
    for part in range(FILES // 100):
        (folder := root / "src" / f"part{part}").mkdir(parents=True)
        for number in range(100):
            (folder / f"module{number}.py").touch()


def add_rules(root, numbers):
    for n in numbers:
        folder, ending, header = KINDS[n % len(KINDS)] if n % 50 else (".cursor/rules", ".mdc", "alwaysApply: true")
        write(
            root / folder / f"rule{n}{ending}",
            f"---\n{header.format(n=n)}\n---\nRule {n}.\n{BODY[: 1800 if n % 50 else 300]}",
        )


def add_skills(root, count):
    for n in range(count):
        header = f"name: skill-{n}\ndescription: Helps with topic {n}, from the first plan to the last review."
        write(root / ".agents/skills" / f"skill-{n}" / "SKILL.md", f"---\n{header}\n---\n{BODY}")


def start(model, root):
    sidecar = Sidecar(model.environment())
    sidecar.initialize(root)
    files = [{"uri": (root / "src/part6/module1.py").as_uri(), "text": "pass"}]
    return sidecar, lambda: sidecar.call("sendMessage", text="hi", files=files)


def compare(model, empty, root):
    """The turns alternate, so that other load on the machine falls on both alike."""
    (one, plain_turn), (other, turn) = start(model, empty), start(model, root)
    with one, other:
        first = milliseconds(turn) - milliseconds(plain_turn)
        time.sleep(0.2)
        pairs = [(milliseconds(plain_turn), milliseconds(turn)) for _ in range(RUNS)]
        plain, loaded = (statistics.median(times) for times in zip(*pairs, strict=True))
        return plain, loaded, loaded - plain, first, counts_at_once(model, root, turn)


def counts_at_once(model, root, turn):
    """A new rule file, and then an edit that keeps its size and mtime."""
    path, seen = root / "src/part6/AGENTS.md", []
    for text in ("Marker one", "Marker two"):
        write(path, text)
        os.utime(path, (1e9, 1e9))
        turn()
        seen.append(text in model.last.system)
    path.unlink()
    return "yes" if all(seen) else "NO"


def main():
    with scratch() as folder, MockModel() as model:
        empty, large, short, skilled = (folder / name for name in ("empty", "large", "short", "skilled"))
        empty.mkdir()
        add_sources(large)
        add_skills(skilled, 400)
        rows, made = [], 0
        for count in (50, 500, 5000):
            add_rules(large, range(made, count))
            made = count
            rows.append((f"{count:,} rule files among {FILES:,}", *compare(model, empty, large)))
        for n in range(500):
            write(short / f".claude/rules/rule{n}.md", f"Rule {n} is one short line.")
        rows.append(("500 one-line rules, all sent", *compare(model, empty, short)))
        rows.append(("400 skills", *compare(model, empty, skilled)))
        headings = [
            "Empty workspace, ms",
            "This one, ms",
            "Added, ms",
            "Added to the first turn, ms",
            "Edit counts at once",
        ]
        report(["Workspace", *headings], rows)


if __name__ == "__main__":
    main()
