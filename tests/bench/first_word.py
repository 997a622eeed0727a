"""The embedded model's first word, in a first process and a later one: `first_word MODEL.gguf [OTHER_PILLION]`."""

import sys
import time

import psutil

from tests.bench.harness import PILLION_SCRIPT, report, scratch
from tests.support.sidecar import Sidecar, eventually


def measure(command, home, project):
    start = time.perf_counter()
    with Sidecar({"PILLION_HOME": str(home)}, [command, "serve"]) as sidecar:
        sidecar.initialize(project)
        turn = sidecar.start("sendMessage", text="hi")
        eventually(lambda: sidecar.events("text") or turn.done(), 1800)
        seconds, memory = time.perf_counter() - start, psutil.Process(sidecar.process.pid).memory_info().rss / 2**20
        return seconds, sidecar.finish(turn, 600)["usage"]["inputTokens"], memory


def main(model, *others):
    rows = []
    with scratch() as folder:
        (project := folder / "project").mkdir()
        for name, command in zip(("This checkout", "The other"), (*PILLION_SCRIPT, *others), strict=False):
            (home := folder / name).mkdir()
            (home / "config.toml").write_text(f"[providers.local]\nmodel = '{model}'\nmax_output_tokens = 8\n")
            (home / "personal-rules.md").write_text("Always answer in French.")
            rows += [(f"{name}, {which} process", *measure(command, home, project)) for which in ("first", "later")]
    report(["", "Spawn to first word, s", "Prompt tokens", "Memory, MiB"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
