"""llama.cpp's server reads each request of a conversation, and says how much of it was in its cache."""

import itertools

import httpx
import pytest

from tests.support.environment import ROOT
from tests.support.llama import llama_server
from tests.support.long_conversation import hold_conversation

pytestmark = [pytest.mark.timeout(600), pytest.mark.xdist_group("model")]


def test_the_previous_request_is_served_from_the_cache(spawn, model, home, workspace, write, gguf, long):
    usages = []

    def through(reply):
        """The calls are scripted, since this model would not make them."""

        def read_and_reply(request):
            body = {**request.body, "stream": False, "stream_options": None, "max_tokens": 1}
            usages.append(httpx.post(f"{url}/chat/completions", json=body, timeout=600).json()["usage"])
            return reply

        return read_and_reply

    template = ROOT / "server/pillion/providers/local/chatml-tools.jinja"
    # All the tools would take the test a minute longer.
    tools = {} if long else {"tools": ["read_file", "load_skill"]}
    with llama_server(gguf, "--ctx-size", "8192", "--chat-template-file", template) as url:
        hold_conversation(spawn, model, home, workspace, write, through, **tools)
    shares = [
        later["prompt_tokens_details"]["cached_tokens"] / earlier["prompt_tokens"]
        for earlier, later in itertools.pairwise(usages)
    ]
    print(shares)
    assert len(shares) == 7
    assert min(shares) >= 0.95
