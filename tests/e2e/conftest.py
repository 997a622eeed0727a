"""Tabs of the real page."""

import contextlib
from pathlib import Path

import pytest

from tests.support.browser import WIDE, Tab, chromium
from tests.support.web import running_ui

# West of UTC, where a day that is read as a moment shows as the day before.
ZONE = "America/Los_Angeles"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A module stays on one worker, which then starts its browser or builds its package only once."""
    for item in items:
        if item.path.parent == Path(__file__).parent and not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(item.path.stem))


@pytest.fixture(scope="module")
def browser():
    """For one module at a time, since Playwright's event loop would stand in the way of other modules' async tests."""
    with chromium() as running:
        yield running


@pytest.fixture
def open_tab(browser, model, workspace):
    """Opens a tab. The first call starts `pillion ui`, on the mock model unless `env` says otherwise.

    With `new_run`, the earlier tabs close and the server ends first, and the new one has another port.
    """
    tabs, addresses = [], []
    with contextlib.ExitStack() as running:

        def open_one(env=None, prepare=None, new_run=False, **options):
            if new_run:
                running.close()
            if new_run or not addresses:
                environment = {"TZ": ZONE, **(model.environment() if env is None else env)}
                addresses.append(running.enter_context(running_ui(environment, workspace)))
            options = {"viewport": WIDE, "locale": "en-US", "reduced_motion": "reduce", "timezone_id": ZONE, **options}
            context = browser.new_context(permissions=["clipboard-read", "clipboard-write"], **options)
            running.callback(context.close)
            tabs.append(tab := Tab(context.new_page()))
            if prepare:
                prepare(tab.page)
            tab.page.goto(addresses[-1])
            return tab

        yield open_one
    assert [fault for tab in tabs for fault in tab.faults] == []


@pytest.fixture
def tab(open_tab):
    return open_tab()
