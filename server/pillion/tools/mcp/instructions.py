"""What the servers say about using their tools, as a stage of a request."""

from collections.abc import Iterable

from pillion.core.catalogue import budget
from pillion.core.text import sha256, size_of
from pillion.core.tool import Tool
from pillion.core.turn import Contribution, Snapshot
from pillion.tools.source import McpTool
from pillion_protocol.dialog import Section
from pillion_protocol.receipt import ReceiptEntry

# For all servers together: at most this many bytes, and this share of a small context.
INSTRUCTIONS_BYTES, INSTRUCTIONS_SHARE = 16 * 1024, 0.05


def contribute(tools: Iterable[Tool], snapshot: Snapshot) -> Contribution:
    """A server's instructions go with its tools, so a turn that may use none of them gets none."""
    texts = {name: text for tool in tools if isinstance(tool, McpTool) for name, text in tool.instructions}
    profile, sections, receipt = snapshot.profile, [], []
    can_afford = profile.takes_tools and not (profile.weak or profile.is_small)
    room = budget(profile, INSTRUCTIONS_BYTES, INSTRUCTIONS_SHARE) if can_afford else 0
    for name, text in texts.items():
        entry = ReceiptEntry(kind="mcp", name=name, applied=False, reason="overBudget", length=len(text))
        if (size := size_of(text)) <= room:
            room -= size
            entry.applied, entry.reason, entry.sha256 = True, "always", sha256(text)
            sections.append(Section(kind="mcp", title=name, text=text))
        receipt.append(entry)
    return Contribution(sections=sections, receipt=receipt)
