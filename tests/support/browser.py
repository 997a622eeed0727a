"""The real page in the system's Chromium, served by the real `pillion ui`."""

import contextlib

from playwright.sync_api import expect, sync_playwright

from tests.support.programs import program

PATIENCE_MS = 30_000
WIDE, NARROW = {"width": 1200, "height": 800}, {"width": 320, "height": 640}

expect.set_options(timeout=PATIENCE_MS)


@contextlib.contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium-headless-shell"))
        with contextlib.closing(browser):
            yield browser


class Tab:
    """A page, found by roles and names as a person finds it. `faults` holds its exceptions and policy violations."""

    def __init__(self, page):
        self.page = page
        self.faults = []
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: self.faults.append(error.stack))
        page.on("console", self._note)

    def _note(self, entry):
        # In the diagrams' frame, the policy is meant to refuse.
        if "Content Security Policy" in entry.text and not entry.location["url"].startswith("about:srcdoc"):
            self.faults.append(f"{entry.location['url']}: {entry.text}")

    def find(self, role, name=None, within=None):
        return (within or self.page).get_by_role(role, name=name, exact=True)

    def press(self, name, within=None):
        self.find("button", name, within).click()

    def go(self, name):
        self.press(name, self.find("navigation"))
        return self

    @property
    def composer(self):
        return self.find("textbox", "Message")

    @property
    def dialog(self):
        return self.find("dialog")

    @property
    def replies(self):
        return self.find("article", "Reply")

    def send(self, text):
        self.composer.fill(text)
        self.press("Send")

    def ask(self, text):
        """Sends, waits for the turn's end, and returns the reply."""
        before = self.replies.count()
        self.send(text)
        expect(self.replies).to_have_count(before + 1)
        self.wait_until_idle()
        return self.replies.last

    def wait_until_idle(self):
        expect(self.find("log")).to_have_attribute("aria-busy", "false")

    def fill(self, fields, within=None):
        for label, value in fields.items():
            field = (within or self.dialog).get_by_label(label, exact=True)
            if field.evaluate("field => field.tagName") == "SELECT":
                field.select_option(label=value)
            else:
                field.fill(value)
