"""Searching and erasing among many conversations: `history [COUNT]`. Their text is the standard library's own."""

import random
import sys
from pathlib import Path
from pydoc_data.topics import topics

from pillion.chat.branch import Branch
from pillion.chat.messages import StoredMessage
from pillion.chat.store import ConversationStore
from pillion.core.database import Database
from tests.bench.harness import PILLION_SCRIPT, median_ms, milliseconds, report, scratch
from tests.support.sidecar import Sidecar

CHINESE = ["周五和房东谈了续租", "北京明天的天气怎么样", "数据库迁移之前先备份", "这个函数为什么这么慢"]
QUERIES = ("the", "exception handler", '"the following example"', "天气", "房东续租", "xylophone")


def fill(path, count):
    """Three turns each, of about 4 kB in all."""
    chance, prose, store = (
        random.Random(1),
        " ".join(" ".join(topics.values()).split()),
        ConversationStore(Database(path)),
    )

    def passage(length):
        return prose[(start := chance.randrange(len(prose))) : start + length]

    for number in range(count):
        texts = [f"{chance.choice(CHINESE)} {passage(150)}", passage(1200), *map(passage, (150, 1200) * 2)]
        messages = [StoredMessage(role=("user", "assistant")[n % 2], text=text) for n, text in enumerate(texts)]
        store.append(Branch(str(number)), messages, durable=False)
    store.database.close()


def main(count=10_000):
    with scratch() as folder:
        fill(state := Path(folder, "pillion", "state.db"), int(count))
        with Sidecar({}, [*PILLION_SCRIPT, "serve"]) as sidecar:
            sidecar.initialize()

            def search(query):
                return lambda: sidecar.finish(sidecar.start("listConversations", query=query, limit=50), 600)

            rows = [("The first search, which indexes them all", milliseconds(search("word")))]
            rows += [(f"`{query}`", median_ms(search(query), 9)) for query in QUERIES]
            rows.append(("Erasing one", milliseconds(lambda: sidecar.call("deleteConversation", conversationId="7"))))
        rows.append(("state.db, MiB", state.stat().st_size / 2**20))
    report(["", "ms"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
