"""Talk to a SQLite database: python browser.py FILE"""

import asyncio
import contextlib
import json
import signal
import sqlite3
import sys
import time
from collections.abc import Callable
from pathlib import Path

from pillion_client import HostTool, Sidecar, SidecarError
from pillion_protocol.chat import ContextItem, Host, SendMessageParams, SendMessageResult
from pillion_protocol.events import ChatEvent
from pillion_protocol.tools import Approval, ApproveToolCallParams, RunClientToolParams, ToolResult

HOST = Host(name="sqlite-browser", prompt="You help with one SQLite database. Look facts up with run_sql. Be brief.")
SQL = {"type": "object", "properties": {"sql": {"type": "string"}}, "required": ["sql"]}
READS = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
MAX_ROWS, MAX_SECONDS = 100, 10


class Browser:
    def __init__(self, file: Path, sidecar: Sidecar, confirm: Callable[[str], bool]) -> None:
        self.address, self.sidecar, self.confirm = f"{file.absolute().as_uri()}?mode=rw", sidecar, confirm
        self.conversation_id: str | None = None
        self.agreed: set[str | None] = set()

    async def set_up(self) -> None:
        self.sidecar.on_approval(self.approve)
        await self.sidecar.set_tools(
            HostTool("list_tables", "Lists the tables and views.", self.list_tables, approval="never", read_only=True),
            HostTool("run_sql", "Runs one SQL statement.", self.run_sql, SQL, approval="everyTime"),
        )

    async def ask(self, text: str) -> SendMessageResult:
        schema = ";\n".join(str(sql) for [sql] in self.query("SELECT sql FROM sqlite_master WHERE sql NOT NULL"))
        context = [ContextItem(title="Schema", text=schema)]
        params = SendMessageParams(text=text, conversation_id=self.conversation_id, context=context)
        result = await self.sidecar.send_message(params)
        self.conversation_id = result.conversation_id
        return result

    def approve(self, call: ApproveToolCallParams) -> Approval:
        """SQLite tells its authorizer what a statement would do. EXPLAIN compiles it without running it."""
        actions: set[int] = set()
        with contextlib.suppress(sqlite3.Error):
            self.query(f"EXPLAIN {call.arguments['sql']}", actions=actions)
        if actions and actions <= READS:
            return Approval(decision="allow")
        if not self.confirm(call.arguments["sql"]):
            return Approval(decision="deny", reason="They want the database left as it is.")
        self.agreed.add(call.id)
        return Approval(decision="allow")

    def list_tables(self, call: RunClientToolParams) -> str:
        return json.dumps(self.query("SELECT name, type FROM sqlite_master WHERE type IN ('table', 'view')"))

    def run_sql(self, call: RunClientToolParams) -> ToolResult:
        may_write = call.id in self.agreed
        self.agreed.discard(call.id)
        rows = self.query(call.arguments["sql"], may_write, limit=MAX_ROWS + 1)
        text = json.dumps(rows[:MAX_ROWS], ensure_ascii=False) if rows else "Done. No rows."
        return ToolResult(text=text + "\nThere are more rows." * (len(rows) > MAX_ROWS), data=rows[:MAX_ROWS])

    def query(
        self, sql: str, may_write: bool = False, limit: int = 10_000, actions: set[int] | None = None
    ) -> list[list[object]]:
        def authorize(action: int, *details: object) -> int:
            if actions is not None:
                actions.add(action)
            return sqlite3.SQLITE_OK if may_write or action in READS else sqlite3.SQLITE_DENY

        deadline = time.monotonic() + MAX_SECONDS
        with contextlib.closing(sqlite3.connect(self.address, uri=True, isolation_level=None)) as database:
            database.set_authorizer(authorize)
            database.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
            cursor = database.execute(sql)
            # A write with RETURNING is committed only once its last row has been read.
            rows = cursor.fetchall()[:limit] if may_write else cursor.fetchmany(limit)
        return [[value.hex() if isinstance(value, bytes) else value for value in row] for row in rows]


def show(event: ChatEvent) -> None:
    if event.type == "text":
        print(event.text, end="", flush=True)
    elif event.type == "toolResult":
        print(f"\n{event.text}")
    elif event.type == "warning":
        print(event.message, file=sys.stderr)


async def main(file: Path) -> None:
    async with Sidecar.start(host=HOST) as sidecar:
        browser = Browser(file, sidecar, lambda sql: input(f"\nRun {sql!r}? [y/N] ").strip().lower() == "y")
        sidecar.on_chat_event(show)
        await browser.set_up()
        # Under asyncio's own handler, Ctrl-C would not end a waiting input().
        signal.signal(signal.SIGINT, signal.default_int_handler)
        with contextlib.suppress(EOFError):
            while text := input("\n> "):  # noqa: ASYNC250 (nothing runs between turns)
                try:
                    await browser.ask(text)
                except (SidecarError, sqlite3.Error) as error:
                    print(error, file=sys.stderr)


if __name__ == "__main__":
    if len(sys.argv) != 2 or not Path(sys.argv[1]).is_file():
        sys.exit(__doc__)
    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(main(Path(sys.argv[1])))
