"""Formulas and diagrams are drawn, and all that only looks like them stays as it was written."""

from playwright.sync_api import expect

from tests.support.model import Reply

AS_WRITTEN = [
    r"C:\Users\me\.config and C:\_work\$RECYCLE.BIN and D:\*.txt",
    r"\\server\share\#1, %APPDATA%\_cache, .\.venv\Scripts",
    r"Match \d+\.\d+ or \{a\}",
    "From $5 to $10, or 5$-10$, in $HOME/$USER or ${A}${B}",
    '__init__.py has __name__ == "__main__"',
    "src/**/*.ts and lib/**/*.js, or **/*.c and **/*.h, or a/*.c and b/*.h",
    "价格$5，折后$3",
    r"\(\nosuchmacro{1}\)",
]


def fetches(tab):
    fetched = []
    tab.page.on("request", lambda request: fetched.append(request.url))
    return fetched


def test_backslashes_and_dollars_stay_and_escapes_still_work(tab, model):
    model.script(Reply("\n\n".join([*AS_WRITTEN, r"2\*3, a\_b\_c, \[1\], \$4"])))
    reply = tab.ask("Go")
    expect(reply.locator(".markdown p")).to_have_text([*AS_WRITTEN, "2*3, a_b_c, [1], $4"])
    expect(reply.locator("math")).to_have_count(0)


def test_formulas_are_drawn_when_met_and_lead_nowhere(tab, model):
    expect(tab.composer).to_be_visible()
    fetched = fetches(tab)
    tab.ask("No formula yet")
    assert not [address for address in fetched if "temml" in address or "mermaid" in address]
    displayed = "So:\n\\[\nx\n- \\frac{a}{b}\n\\]\n\n$$\\sum_{i=1}^n i$$\n\n```math\n\\sqrt2\n```"
    outward = rf"\(\href{{{model.url}}}{{a}}\) \(\includegraphics{{{model.url}/a.png}}\) \(\def\a{{\a\a}}\a\)"
    model.script(Reply(f"设\\(a_1\\)与$b_2 * c_3$。\n\n{displayed}\n\n{outward} \\(\\text{{<img src=x>}}\\)"))
    reply = tab.ask("Now")
    expect(reply.locator("math")).to_have_count(6)
    expect(reply.locator("msub")).to_have_text(["a1", "b2", "c3"])
    expect(reply.locator("math[display=block]")).to_have_count(3)
    expect(reply).to_contain_text(outward)
    expect(reply.locator(".markdown").locator("img, [href]")).to_have_count(0)
    assert not [address for address in fetched if address.startswith(model.url)]


def test_a_diagram_is_an_image_and_a_broken_one_shows_its_source(tab, model):
    fetched = fetches(tab)
    loose = '%%{init: {"securityLevel": "loose", "htmlLabels": true, "flowchart": {"htmlLabels": true}}}%%'
    markup = f"<img src='{model.url}/a.png' onerror='window.ran = 1'>"
    sources = [
        "graph TD; 开始-->B{Ready?}; B-->|是|C[a<br>b & c]",
        "sequenceDiagram\n用户->>服务: 你好",
        f'{loose}\ngraph LR\nA["{markup}"]-->B\nclick B "{model.url}"',
        "graph TD; A-->-->",
    ]
    model.script(Reply("\n\n".join(f"```mermaid\n{source}\n```" for source in sources)))
    reply = tab.ask("Draw")
    pictures, refusals = tab.find("img", "Diagram", reply), reply.get_by_text("could not be drawn")
    expect(pictures.or_(refusals)).to_have_count(len(sources))
    expect(reply.locator(".piece > div").last).to_contain_text(f"{sources[-1]}This diagram could not be drawn.")
    drawn = [each.evaluate("async (image) => (await image.decode(), decodeURI(image.src))") for each in pictures.all()]
    assert "开始" in drawn[0]
    assert "你好" in drawn[1]
    expect(reply.locator("a")).to_have_count(0)
    page, frame = tab.page.frames
    assert (page.evaluate("window.ran"), frame.evaluate("window.ran"), frame.evaluate("origin")) == (None, None, "null")
    assert not [address for address in fetched if address.startswith(model.url)]
