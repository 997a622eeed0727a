"""What the chat template of llama.cpp's server makes of a request, found by having it render one."""

from collections.abc import Awaitable, Callable

from pillion_protocol.base import Json

_FIRST, _SECOND = "first-system-text", "second-system-text"
_MESSAGES = [
    {"role": "system", "content": _FIRST},
    {"role": "system", "content": _SECOND},
    {"role": "user", "content": "Hello"},
]
_TOOLS = [{"type": "function", "function": {"name": "probe", "description": "", "parameters": {"type": "object"}}}]


async def takes_two_system_messages(render: Callable[[Json], Awaitable[str]]) -> bool:
    """Some templates refuse a second one, and some drop one of the two, with tools or without."""
    prompts = [await render({"messages": _MESSAGES, **rest}) for rest in ({}, {"tools": _TOOLS})]
    return all(0 <= prompt.find(_FIRST) < prompt.find(_SECOND) for prompt in prompts)
