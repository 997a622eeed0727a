"""How often a real model follows a personal rule: `rules_followed MODEL.gguf [--late] [--half tuning|judging]`.

Pillion's own request is caught by the scripted model, which passes for the real one, and is then put to llama.cpp's
server. The ceiling has the bare rule for its system text, and the floor has none; neither has tools.
"""

import argparse

import httpx

from tests.bench.checkable_rules import RULES
from tests.bench.harness import report, scratch
from tests.support.environment import ROOT
from tests.support.llama import llama_server
from tests.support.model import MockModel, Reply
from tests.support.sidecar import Sidecar

TEMPLATE = ROOT / "server/pillion/providers/local/chatml-tools.jinja"
EARLIER_TURNS, REPLY_TOKENS = 4, 48


def converse(sidecar, model, project, name):
    for number in range(EARLIER_TURNS):
        (project / f"{number}.py").write_text("".join(f"def step_{n}():\n    return {n * number}\n" for n in range(10)))
        model.script(Reply(calls=[("read_file", {"path": f"{number}.py"})]), Reply("It defines ten small functions."))
        sidecar.call("sendMessage", text=f"What is in {number}.py?", conversationId=name)


def main(gguf, late, half):
    rules = RULES if half is None else RULES[half == "judging" :: 2]
    options = ("--ctx-size", "4096", "--chat-template-file", TEMPLATE)
    with scratch() as folder, llama_server(gguf, *options) as url, MockModel() as model:
        [entry] = httpx.get(f"{url}/models").json()["data"]
        model.vendor.look_up = lambda request: (
            None if request.raw else Reply.json(200, {"data": [entry | {"id": "mock"}]})
        )

        def answer(messages, tools=None):
            body = {"messages": messages, "tools": tools, "max_tokens": REPLY_TOKENS}
            reply = httpx.post(f"{url}/chat/completions", json=body, timeout=900).json()
            return reply["choices"][0]["message"]["content"] if "choices" in reply else ""

        (project := folder / "project").mkdir()
        scores = {"No rule": [], "The bare rule": [], "Pillion": []}
        with Sidecar(model.environment()) as sidecar:
            sidecar.initialize(project)
            for rule, question, is_followed in rules:
                sidecar.call("saveRules", content=rule)
                if late:
                    converse(sidecar, model, project, rule)
                sidecar.call("sendMessage", text=question, conversationId=rule)
                history = [*model.last.messages[:-1], {"role": "user", "content": question}]
                bodies = [[history], [[{"role": "system", "content": rule}, *history]]]
                bodies.append([model.last.body["messages"], model.last.body.get("tools")])
                for results, body in zip(scores.values(), bodies, strict=True):
                    results.append(is_followed(answer(*body) or ""))
                print(*(int(results[-1]) for results in scores.values()), rule, flush=True)
    report(["", f"Followed, of {len(rules)}"], [(name, sum(results)) for name, results in scores.items()])


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("gguf")
    parser.add_argument("--late", action="store_true", help="after four turns with tool results")
    parser.add_argument("--half", choices=["tuning", "judging"])
    main(**vars(parser.parse_args()))
