"""Looks at a view at each width and in both themes.

It must fit its window, name its controls and keep its text legible. With PILLION_SCREENSHOTS set to a folder, a
screenshot of each goes there.
"""

import os
from pathlib import Path

from playwright.sync_api import expect

from tests.support.browser import NARROW, WIDE

SCREENSHOTS = os.environ.get("PILLION_SCREENSHOTS")
INSPECT = (Path(__file__).parent / "inspect_page.js").read_text()
SIDE_BAR = {"width": 360, "height": 740}
# Fit goes by the width and legibility by the theme, so only screenshots need each pair.
VIEWS = [(NARROW, "dark"), (WIDE, "light")]
if SCREENSHOTS:
    VIEWS[1:1] = [(SIDE_BAR, "dark"), (SIDE_BAR, "light"), (WIDE, "dark")]


class Looks:
    def __init__(self, page, locale):
        self.page, self.locale, self.flaws = page, locale, {}

    def tr(self, english, chinese):
        return chinese if self.locale == "zh-CN" else english

    def look(self, name, ready):
        page = self.page
        expect(ready).to_be_visible()
        for size, scheme in VIEWS:
            page.set_viewport_size(size)
            expect(page.locator(".app.wide" if size is WIDE else ".app.narrow")).to_be_visible()
            ready.scroll_into_view_if_needed()
            page.emulate_media(color_scheme=scheme)
            view = f"{name}-{size['width']}-{scheme}"
            if SCREENSHOTS:
                page.screenshot(path=Path(SCREENSHOTS, self.locale, f"{view}.png"))
            if found := page.evaluate(INSPECT):
                self.flaws[view] = found
