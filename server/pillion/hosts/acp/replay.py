"""A stored conversation as the updates that `session/load` sends before its reply."""

from pillion.hosts.acp.cards import text_block
from pillion.hosts.acp.client import AcpClient
from pillion.hosts.acp.content import file_name
from pillion_protocol.base import Json
from pillion_protocol.conversations import Message


async def replay(messages: list[Message], client: AcpClient) -> None:
    for message in messages:
        if message.role == "tool":
            client.cards.finish(message.tool_call_id or "", message)
            continue
        if message.reasoning:
            client.update("agent_thought_chunk", content=text_block(message.reasoning), messageId=message.id)
        variant = "user_message_chunk" if message.role == "user" else "agent_message_chunk"
        for block in _blocks(message):
            client.update(variant, content=block, messageId=message.id)
        for call in message.tool_calls or ():
            client.cards.open(call)
        await client.drain()


def _blocks(message: Message) -> list[Json]:
    return [
        *([text_block(message.text)] if message.text else []),
        *({"type": "resource_link", "uri": uri, "name": file_name(uri)} for uri in message.files or ()),
        *(image.to_wire() for image in message.images or ()),
    ]
