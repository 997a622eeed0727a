"""`call_tool`, through which the model calls a tool that its request does not list."""

from pillion.tools.conversion import converted
from pillion.tools.schemas import object_schema
from pillion_protocol.dialog import ToolCall, ToolSpec

CALLER = ToolSpec.model_construct(
    name="call_tool",
    description="Call a tool that was found or described in this conversation, but is not listed here.",
    input_schema=object_schema("name", name={"type": "string"}, arguments={"type": "object"}),
)


def real_call(call: ToolCall) -> ToolCall:
    """The call as approvals, events and clients see it. The model's history keeps what the model wrote."""
    if call.name != CALLER.name or call.problem:
        return call
    given = converted(CALLER.input_schema, call.arguments)
    match given.get("name"), given.get("arguments") or {}:
        case str(name), dict(arguments) if name != CALLER.name:
            return ToolCall(id=call.id, name=name, arguments=arguments)
    return call.model_copy(update={"problem": "Give the tool's name as `name`, and an object as `arguments`."})
