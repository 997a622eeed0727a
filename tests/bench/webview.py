"""The page's longest task while it shows a huge reply or conversation, and the size of its first load.

The figures come from Chromium's own trace of the page's main thread. The clock time of a task includes whatever else
the machine was doing, so its CPU time stands beside it.
"""

import itertools
import json
import time

from playwright.sync_api import expect

from tests.bench.harness import report, scratch
from tests.support.browser import WIDE, Tab, chromium
from tests.support.model import MockModel, Reply
from tests.support.sidecar import Sidecar
from tests.support.web import running_ui

DELTAS, MESSAGES, LAST_WORD = 20_000, 500, "Finis"
SECTION = """## Step {n}

Retry **only** what is safe to repeat, as [the guide](https://example.com) says, and cap `attempts` at {n}.

- Back off with jitter, so that clients do not return in step.
- 超时之后先等待，再重试。

```python
def wait_{n}(attempt: int) -> float:
    return random.uniform(0, 2**attempt)  # seconds
```

"""
# The opening, and what is then repeated.
SHAPES = {
    "mixed Markdown": ("", SECTION),
    "one paragraph": ("", "word {n} and *more* "),
    "marks that never close": ("", "*a{n} _b ~~c "),
    "one code block": ("```typescript\n", 'export const value{n}: number = compute("{n}", [1, 2]); // note\n'),
    "one list": ("", "{n}. An item with `code` and **weight**\n"),
    "one table": ("| N | Name |\n|---|---|\n", "| {n} | a **row** of text |\n"),
}


def deltas_of(opening, repeated, size=6):
    letters = itertools.chain(opening, *(repeated.format(n=n) for n in range(1, DELTAS)))
    return [*("".join(itertools.islice(letters, size)) for _ in range(DELTAS - 1)), f" {LAST_WORD}"]


def traced(browser, page, work):
    """The seconds that the work took, then its longest task by the clock and in CPU time."""
    browser.start_tracing(page=page, categories=["toplevel", "__metadata"])
    start = time.perf_counter()
    work()
    seconds = time.perf_counter() - start
    # Highlighting trails the text.
    page.wait_for_timeout(1500)
    events = json.loads(browser.stop_tracing())["traceEvents"]
    main = {(e["pid"], e["tid"]) for e in events if e.get("args", {}).get("name") == "CrRendererMain"}
    tasks = [e for e in events if e["name"].endswith("RunTask") and (e["pid"], e["tid"]) in main]
    return seconds, *(max(task.get(field, 0) for task in tasks) / 1000 for field in ("dur", "tdur"))


def wait_for(page, condition):
    """Playwright's locators walk the whole page on its main thread, which would be the longest task."""
    while not page.evaluate(condition):
        time.sleep(0.1)


def stream(tab, model, reply):
    model.script(reply)
    tab.page.evaluate("document.querySelector('.composer textarea').focus()")
    tab.page.keyboard.insert_text("Go on")
    tab.page.keyboard.press("Enter")
    shown = f"document.querySelector('.last .piece:last-child')?.textContent.includes('{LAST_WORD}')"
    wait_for(tab.page, f"{shown} && !!document.querySelector('.last footer')")


def open_long_conversation(tab):
    tab.page.evaluate("[...document.querySelectorAll('.history li > .clip')].at(-1).click()")
    wait_for(tab.page, f"document.querySelectorAll('.turn').length === {MESSAGES // 2}")


def transferred_kb(page):
    entries = "['navigation', 'resource'].flatMap((type) => performance.getEntriesByType(type))"
    return page.evaluate(f"{entries}.reduce((sum, entry) => sum + entry.encodedBodySize, 0)") / 1000


def main():
    with scratch() as folder, MockModel() as model, chromium() as browser:
        with Sidecar(model.environment()) as sidecar:
            sidecar.initialize(folder)
            for n in range(MESSAGES // 2):
                model.script(Reply(SECTION.format(n=n) * (3 if n % 10 else 60)))
                sidecar.call("sendMessage", conversationId="long", text=f"Question {n}")
        with running_ui(model.environment(), folder) as address:
            tab = Tab(browser.new_page(viewport=WIDE))
            tab.page.goto(address)
            expect(tab.find("group", "Suggestions")).to_be_visible()
            first_load, rows = transferred_kb(tab.page), []

            def measure(title, work, *arguments):
                rows.append((title, *traced(browser, tab.page, lambda: work(tab, *arguments))))

            measure(f"Open {MESSAGES} messages", open_long_conversation)
            mixed = deltas_of(*SHAPES["mixed Markdown"])
            measure(f"{DELTAS:,} deltas after those messages", stream, model, Reply(mixed))
            replies = {name: Reply(deltas_of(*shape)) for name, shape in SHAPES.items()}
            for name, reply in {**replies, "mixed, arriving one by one": Reply(mixed, gap=0.0003)}.items():
                tab.page.keyboard.press("Control+Shift+O")
                wait_for(tab.page, "!document.querySelector('.turn')")
                measure(f"{DELTAS:,} deltas: {name}", stream, model, reply)
            assert not tab.faults
            report(["Work", "Shown in, s", "Longest task, ms", "The same in CPU time, ms"], rows)
            print()
            sizes = [("First load", first_load), ("With the code highlighter", transferred_kb(tab.page))]
            report(["Transferred", "kB, gzipped"], sizes)


if __name__ == "__main__":
    main()
