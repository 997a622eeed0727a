"""How often a real model follows a personal rule: `rules_followed MODEL.gguf [--late] [--half tuning|judging]`.

The model runs in the embedded engine, without sampling. A real sidecar reaches it through a relay, which scripts the
calls of the earlier turns. The ceiling's system text is the bare rule, and the floor has none. Neither has tools.
"""

import argparse
import asyncio
import contextlib
import functools
import json
from pathlib import Path

import httpx

from pillion.providers.local.engine import Engine
from tests.bench.checkable_rules import RULES
from tests.bench.harness import report, scratch
from tests.support.model import MockModel, Reply
from tests.support.sidecar import Sidecar

WINDOW, REPLY_TOKENS = 4096, 40
FILES = {
    "orders.py": "".join(
        f'def {verb}_order(shop, number):\n    """{verb.title()} one order."""\n    shop.orders[number].{verb}()\n\n'
        for verb in ("accept", "pack", "ship", "refund", "cancel")
    ),
    "release.md": "# Release\n" + "".join(f"- Run the {kind} tests.\n" for kind in ("unit", "browser", "load")),
    "server.log": "".join(f"09:0{minute} ERROR disk full while saving order {minute}\n" for minute in range(6)),
}
# Each with the file that is read for it.
EARLIER_TURNS = [
    ("What does orders.py do?", "orders.py"),
    ("What is a refund?", None),
    ("Read release.md and tell me what comes first.", "release.md"),
    ("Something failed last night. Look in server.log.", "server.log"),
    ("How can I avoid that?", None),
]


class Model:
    def __init__(self, client):
        self.client = client

    def reply(self, body):
        body = {**body, "stream": False, "stream_options": None, "temperature": 0, "max_tokens": REPLY_TOKENS}
        if body.get("tool_choice") != "auto":
            # Once it has seen calls, it writes their tags even where it has no tool.
            body["logit_bias"] = [["<", False]]
        return self.client.post("/v1/chat/completions", json=body).raise_for_status().json()["choices"][0]["message"]


@contextlib.contextmanager
def loaded(gguf, folder):
    async def load():
        await engine.load(WINDOW, None)
        await engine.load(WINDOW, await engine.traits())

    engine = Engine(gguf, folder)
    asyncio.run(load())
    with httpx.Client(
        base_url=engine.address, headers={"authorization": f"Bearer {engine.key}"}, timeout=900
    ) as client:
        yield Model(client)
    engine.unload()


class Bare:
    """A conversation with nothing but the rule."""

    def __init__(self, model, rule):
        self._model, self._messages = model, [{"role": "system", "content": rule}] if rule else []

    def say(self, text, path=None):
        self._messages.append({"role": "user", "content": text})
        if path:
            function = {"name": "read_file", "arguments": json.dumps({"path": path})}
            self._messages += [
                {"role": "assistant", "tool_calls": [{"id": path, "type": "function", "function": function}]},
                {"role": "tool", "tool_call_id": path, "content": FILES[path]},
            ]
        answer = self._model.reply({"messages": self._messages})["content"] or ""
        self._messages.append({"role": "assistant", "content": answer})
        return answer


class Relay(MockModel):
    def __init__(self, model):
        super().__init__()
        self._model, self.default, self.vendor.look_up = model, self._reply, self._look_up

    def _look_up(self, request):
        if request.path.endswith("/chat/completions"):
            return None
        response = self._model.client.request("POST" if request.raw else "GET", request.path, content=request.raw)
        return Reply.json(response.status_code, response.json())

    def _reply(self, request):
        """The model may make one call of its own before it answers."""
        has_called = request.messages[-1]["role"] == "tool"
        message = self._model.reply({**request.body, "tool_choice": "none" if has_called else "auto"})
        calls = [(call["function"]["name"], call["function"]["arguments"]) for call in message.get("tool_calls", [])]
        return Reply(message["content"] or ("" if calls else "…"), calls)


class ThroughPillion:
    def __init__(self, sidecar, relay, rule):
        self._sidecar, self._relay, self._conversation = sidecar, relay, {}
        sidecar.call("saveRules", content=rule)

    def say(self, text, path=None):
        self._relay.script(*[Reply(calls=[("read_file", {"path": path})])] * bool(path))
        result = self._sidecar.finish(self._sidecar.start("sendMessage", text=text, **self._conversation), 900)
        self._conversation = {"conversationId": result["conversationId"]}
        return result["text"]


def answers(begin, questions, late):
    if not late:
        return [begin().say(question) for question in questions]
    conversation = begin()
    for turn in EARLIER_TURNS:
        conversation.say(*turn)
    return [conversation.say(question) for question in questions]


def main(gguf, late, half, prompts):
    rules = RULES if half is None else RULES[half == "judging" :: 2]
    with scratch() as folder, loaded(gguf, folder) as model, Relay(model) as relay:
        (project := folder / "project").mkdir()
        for name, text in FILES.items():
            (project / name).write_text(text)
        with Sidecar(relay.environment()) as sidecar:
            sidecar.initialize(project)
            beginnings = {
                "floor": lambda rule: Bare(model, None),
                "ceiling": functools.partial(Bare, model),
                "pillion": functools.partial(ThroughPillion, sidecar, relay),
            }
            rows = []
            for name in prompts:
                results = []
                for rule in rules:
                    given = answers(functools.partial(beginnings[name], rule.text), rule.questions, late)
                    results += map(rule.is_followed, rule.questions, given)
                    print(name, sum(results[-len(given) :]), rule.text, repr(given[0][:80]), flush=True)
                rows.append((name, f"{sum(results)} of {len(results)}", f"{sum(results) / len(results):.0%}"))
    report(["Prompt", "Replies that answer and follow the rule", "Share"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("gguf", type=Path)
    parser.add_argument("--late", action="store_true", help="after five turns, three of them with tool results")
    parser.add_argument("--half", choices=["tuning", "judging"])
    parser.add_argument("--prompts", nargs="+", default=["floor", "ceiling", "pillion"])
    main(**vars(parser.parse_args()))
