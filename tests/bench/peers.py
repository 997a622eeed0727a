"""Pillion beside other agents, over ACP: `peers CODEX_ACP_PROGRAM`. Run it in a network namespace with loopback alone.

Qwen Code comes with `scripts/install-test-tools`, and the other program with npm's @zed-industries/codex-acp.
"""

import sys
from functools import partial
from types import SimpleNamespace

from tests.bench.agent import Acp, measure, median
from tests.bench.harness import instant_model, report, scratch
from tests.bench.rules import write
from tests.support import assistants

RUNS = 5


def main(codex_acp):
    with scratch() as folder, instant_model() as environment:
        (project := folder / "project").mkdir()
        model = SimpleNamespace(url=environment["PILLION_BASE_URL"])
        assistants.codex(folder, model, write)
        (node, qwen, *_), variables = assistants.qwen(folder, model, write)
        agents = {
            "`pillion acp`": Acp,
            "codex-acp": partial(Acp, command=[codex_acp]),
            "Qwen Code": partial(Acp, command=[node, qwen, "--acp"]),
        }
        runs = [[measure(kind, environment | variables, project) for kind in agents.values()] for _ in range(RUNS)]
    medians = {name: [median(column, name) for column in zip(*runs, strict=True)] for name in runs[0][0]}
    rows = [(name, ours, *theirs, ours / min(theirs)) for name, (ours, *theirs) in medians.items()]
    report(["", *agents, "Pillion / best peer"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
