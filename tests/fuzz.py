"""Coverage-guided fuzzing of our own parsers, with atheris: `python -m tests.fuzz TARGET [LIBFUZZER OPTIONS]`."""

import contextlib
import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["pillion", "pillion_protocol"]):
    from pillion.core.errors import ProviderError
    from pillion.providers.config import Provider, ProviderTable
    from pillion.providers.dialects import dialect_for
    from pillion.providers.sse import SseParser
    from pillion.rules.formats import FORMATS
    from pillion.rules.rule import Place, read_rule
    from pillion_protocol.framing import BadFrame, HeaderFraming, LineFraming

# The input's bytes from 128 up stand for these, so that short inputs reach deep into each grammar.
WORDS = {
    "frames": ["Content-Length: ", "\r\n", "\r\n\r\n", '{"id":', '"jsonrpc":"2.0",'],
    "sse": [
        *(
            "data: ",
            "event: error\n",
            "\n\n",
            "[DONE]",
            "\ufeff",
            "null",
            '"\\ud83d"',
            "[]",
            "{}",
            "}]}}]}\n\n",
            "}}\n\n",
        ),
        *('data: {"choices":[{"delta":{"tool_calls":[{', 'data: {"choices":[{"delta":{', "}}]}\n\n", '"a"', "1", ","),
        'data: {"choices":[{"finish_reason":"stop"}]}\n\n',
        'data: {"type":"content_block_start","content_block":{',
        'data: {"type":"content_block_delta","delta":{',
        *('"type":"tool_use"', '"type":"thinking"', '"function":{"name":"f"}', '"function":{"arguments":'),
        *(f'"{key}":' for key in ("id", "name", "index", "content", "text", "thinking", "signature", "partial_json")),
        *(f'"{key}":' for key in ("reasoning_content", "reasoning_details", "extra_content", "input", "usage")),
    ],
    "header": [
        "---\n",
        "globs: ",
        "paths:\n  - ",
        "applyTo: ",
        "alwaysApply: ",
        "description: ",
        "trigger: ",
        "**/",
        "@",
    ],
}


def in_pieces(data):
    size = data[0] % 16 + 1 if data else 1
    return [data[start : start + size] for start in range(0, len(data), size)]


def frames(data):
    for kind in (HeaderFraming, LineFraming):
        whole, cut = kind(64), kind(64)
        at_once = [frame for frame in whole.feed(data) if not isinstance(frame, BadFrame)]
        assert at_once == [f for piece in in_pieces(data) for f in cut.feed(piece) if not isinstance(f, BadFrame)]
        assert all(len(frame) <= 64 for frame in at_once)


def sse(data):
    whole, cut = SseParser(), SseParser()
    events = whole.feed(data) + whole.close()
    assert events == [event for piece in in_pieces(data) for event in cut.feed(piece)] + cut.close()
    for kind in ("openai", "anthropic", "backend"):
        provider = Provider("p", kind, "http://127.0.0.1", None, ProviderTable())
        dialect = dialect_for(provider)(provider)
        with contextlib.suppress(ProviderError):
            for event in [*(each for name, body in events for each in dialect.decode(name, body)), *dialect.finish()]:
                event.model_dump_json()


def header(data):
    text = data.decode(errors="ignore")
    for each in FORMATS:
        rule = read_rule(Place(Path("/project"), "rule", "/project/rule", "/project/rule", each), text)
        rule.globs.first_match(["src/main.py"])


def main(target, *options):
    words = [word.encode() for word in WORDS[target]]

    def run(data):
        globals()[target](b"".join(words[byte % len(words)] if byte > 127 else bytes([byte]) for byte in data))

    atheris.Setup([sys.argv[0], "-seed=1", "-timeout=5", "-max_len=300", *options], run)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
