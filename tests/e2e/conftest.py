"""Tabs of the real page."""

import contextlib

import pytest

from tests.support.browser import WIDE, Tab, chromium
from tests.support.web import running_ui


@pytest.fixture(scope="module")
def browser():
    """For one module at a time, since Playwright's event loop would stand in the way of other modules' async tests."""
    with chromium() as running:
        yield running


@pytest.fixture
def open_tab(browser, model, workspace):
    """Opens a tab. The first call starts `pillion ui`, on the mock model unless `env` says otherwise."""
    tabs, addresses = [], []
    with contextlib.ExitStack() as running:

        def open_one(env=None, prepare=None, **options):
            if not addresses:
                environment = model.environment() if env is None else env
                addresses.append(running.enter_context(running_ui(environment, workspace)))
            options = {"viewport": WIDE, "locale": "en-US", "reduced_motion": "reduce", **options}
            context = browser.new_context(permissions=["clipboard-read", "clipboard-write"], **options)
            running.callback(context.close)
            tabs.append(tab := Tab(context.new_page()))
            if prepare:
                prepare(tab.page)
            tab.page.goto(addresses[0])
            return tab

        yield open_one
    assert [fault for tab in tabs for fault in tab.faults] == []


@pytest.fixture
def tab(open_tab):
    return open_tab()
