from pathlib import Path

import pytest

from pillion.core.globs import Globs
from pillion.rules.checks import secrets
from pillion.rules.formats import format_of
from pillion.rules.imports import find_imports
from pillion.rules.reading import read_rule
from pillion.rules.rule import RuleLocation
from tests.support.rules import headed

CURSOR, CLAUDE, CONTINUE = ".cursor/rules/a.mdc", ".claude/rules/a.md", ".continue/rules/a.md"
COPILOT, WINDSURF = ".github/instructions/a.instructions.md", ".windsurf/rules/a.md"


def read(name, text):
    return read_rule(RuleLocation(Path("/"), Path("/"), name, name, name, *format_of(name)), text)


@pytest.mark.parametrize(
    ("name", "header", "mode", "globs"),
    [
        (CURSOR, "globs: *.py", "glob", ["*.py"]),
        (CURSOR, "description: Use when: deploying\nglobs:\nalwaysApply: false", "requested", []),
        (CURSOR, "description:\nglobs: []\nalwaysApply: false", "manual", []),
        (CURSOR, "globs: *.py\nalwaysApply: true", "always", ["*.py"]),
        (CURSOR, "always_apply: 'True' # for all", "always", []),
        (CURSOR, "description: d\nglobs: null", "requested", []),
        (COPILOT, 'applyTo: "**/*.{c,h}, docs/**"', "glob", ["**/*.{c,h}", "docs/**"]),
        (COPILOT, "description: d", "requested", []),
        (COPILOT, "name: n", "manual", []),
        (CLAUDE, "description: d", "always", []),
        (CLAUDE, "Last updated: May\n$schema: x\ntags: [a, b]", "always", []),
        (CLAUDE, "paths:\n  Makefile\n  *.mk", "glob", ["Makefile", "*.mk"]),
        (CLAUDE, "paths: []", "manual", []),
        (CLAUDE, "paths: {src,lib}/**", "glob", ["{src,lib}/**"]),
        (CLAUDE, "paths: [ab]*.[ch]", "glob", ["[ab]*.[ch]"]),
        (CLAUDE, "paths: My Notes/*.md", "glob", ["My Notes/*.md"]),
        (".clinerules", "paths: src/**", "glob", ["src/**"]),
        (CONTINUE, "name: n", "always", []),
        (CONTINUE, "alwaysApply: false\ndescription: d", "requested", []),
        (CONTINUE, "alwaysApply: false", "manual", []),
        (CONTINUE, "alwaysApply: false\nglobs: '*.py'", "glob", ["*.py"]),
        (WINDSURF, "description: d", "manual", []),
        (WINDSURF, "trigger: always_on", "always", []),
        (WINDSURF, "trigger: glob\nglobs: *.py", "glob", ["*.py"]),
        (WINDSURF, "trigger: model_decision\ndescription: d", "requested", []),
        (WINDSURF, "trigger: manual\nglobs: *.py", "manual", ["*.py"]),
    ],
)
def test_the_header_gives_the_mode(name, header, mode, globs):
    rule = read(name, headed(header))
    assert (rule.mode, rule.globs.written, rule.problems, rule.text) == (mode, globs, [], "Body.\n")


@pytest.mark.parametrize(
    "text",
    [
        *map(
            headed,
            [
                "paths: *.py,src/*.{c,h}",
                "paths:*.py, src/*.{c,h},",
                "Paths : *.py, src/*.{c,h} # sources",
                "paths：*.py，src/*.{c,h}",
                "paths: *.py; src/*.{c,h}",
                "paths: [*.py, src/*.{c,h}]",
                "paths: ['*.py', \"src/*.{c,h}\",]",
                'paths: "*.py", "src/*.{c,h}"',
                "paths: “*.py”, “src/*.{c,h}”",
                "paths: `*.py`, `src/*.{c,h}`",
                'paths: [\n  "*.py", # Python\n  "src/*.{c,h}"\n]',
                "paths:\n- *.py\n- src/*.{c,h}",
                "paths:\n\t- '*.py'\n\n\t# C\n\t- src/*.{c,h}",
                "paths:\n    - *.py\n  - src/*.{c,h}",
                "paths:\n  - *.py\n    - src/*.{c,h}",
                "paths:\n  *.py\n  src/*.{c,h}",
                "paths:\n  * *.py\n  * src/*.{c,h}",
                "paths: >\n  *.py,\n  src/*.{c,h}",
                "paths: *.py src/*.{c,h}",
                "paths: *.py | src/*.{c,h}",
                "paths：*.py；src/*.{c,h}",
                "paths：［“＊．py”，“src／＊．｛c,h｝”］",
                "paths: *.py\u200b, src/*.{c,h}",
                "  name: n\n  paths: *.py, src/*.{c,h}",
                '"paths": ["*.py", "src/*.{c,h}"]',
            ],
        ),
        "\n\n--- \npaths: *.py, src/*.{c,h}\n---\t\nBody.",
        "---\npaths: *.py, src/*.{c,h}\n...\nBody.",
        "  ---\n  paths: *.py, src/*.{c,h}\n  ---\nBody.",
    ],
)
def test_every_usual_way_to_type_a_list_gives_the_same_globs(text):
    rule = read(CLAUDE, text)
    assert (rule.mode, rule.globs.written, rule.problems) == ("glob", ["*.py", "src/*.{c,h}"], [])


@pytest.mark.parametrize(
    "text",
    [
        *map(
            headed,
            [
                'paths: ["*.py"',
                'paths: "*.py',
                "paths: *.{py",
                "paths = *.py",
                "paths *.py",
                "paths:\n*.py",
                "path: *.py",
                "paths:\n  include: *.py",
                "paths: *.py\npaths: *.js",
                "description: d\n  paths: *.py",
                "paths: " + "{a,b}" * 40,
                "paths: '{1..999999999}'",
                "paths: " + "**/a/" * 20,
                "paths: " + "x" * 2000,
                "# " + "x" * 40_000 + "\npaths: *.py",
            ],
        ),
        "---\npaths: *.py\nBody.",
        "---\n# for Python\npaths: *.py\nBody.",
        "paths: *.py\n---\nBody.",
        "--- paths: *.py ---\nBody.",
        "# Title\n\n---\npaths: *.py\n---\nBody.",
        "+++\npaths = ['*.py']\n+++\nBody.",
        "—\npaths: *.py\n—\nBody.",
    ],
)
def test_a_header_that_cannot_be_read_never_widens_the_rule(text):
    rule = read(CLAUDE, text)
    assert rule.mode == "manual"
    assert {(problem.code, problem.severity) for problem in rule.problems} == {("header", "error")}


@pytest.mark.parametrize(
    ("name", "header"),
    [
        (CONTINUE, "alwaysApply: maybe"),
        (CONTINUE, "regex: ^import"),
        (WINDSURF, "trigger: sometimes\nglobs: *.py"),
        (WINDSURF, "trigger: glob"),
    ],
)
def test_a_bad_switch_is_named(name, header):
    rule = read(name, headed(header))
    assert rule.mode == "manual"
    assert header.partition(":")[0] in rule.problems[0].message


def test_another_tools_key_narrows_but_never_widens():
    narrowed, kept = read(CLAUDE, headed("globs: *.py")), read(CURSOR, headed("paths: *.py"))
    assert (narrowed.mode, kept.mode) == ("glob", "manual")
    assert [problem.code for problem in (*narrowed.problems, *kept.problems)] == ["foreignKey", "foreignKey"]


@pytest.mark.parametrize(
    "text",
    ["---\nA line under a rule.", "One\n\n---\n\nTwo", "Write:\n```\n---\npaths: x\n---\n```", "Paths: absolute"],
)
def test_markdown_is_not_taken_for_a_header(text):
    rule = read(CLAUDE, text)
    assert (rule.mode, rule.text, rule.problems) == ("always", text, [])


@pytest.mark.parametrize(
    ("globs", "anywhere", "matched", "unmatched"),
    [
        (["*.py"], True, ["a.py", "x/y/a.py", ".hidden/a.py"], ["a.pyc"]),
        (["*.py"], False, ["a.py"], ["x/a.py"]),
        (["/*.py", "./b/*.js"], True, ["a.py", "b/a.js"], ["x/a.py", "x/b/a.js"]),
        (["src/*.py"], True, ["src/a.py"], ["src/x/a.py", "x/src/a.py"]),
        (["src/**/*.{c, h}"], False, ["src/a.c", "src/x/y/a.h"], ["src/a.cc"]),
        (["**.py", "src/**.js"], False, ["x/a.py", "a.py", "src/x/a.js"], ["a.js"]),
        (["docs/", "src/api"], False, ["docs/x/a.md", "src/api/a.py"], ["docs2/a.md", "src/apis/a.py"]),
        (["src\\**\\*.cs"], False, ["src/x/a.cs"], ["a.cs"]),
        (["app/\\[id\\]/*", "*.[ch]", "*.{py}"], False, ["app/[id]/p.ts", "a.h", "a.py"], ["app/i/p.ts"]),
        (["*.py", "!tests/**"], True, ["src/a.py"], ["tests/a.py"]),
        (["*.(ts|tsx)", "@(a|b)/*", "(shop)/*"], False, ["x.ts", "x.tsx", "b/x", "(shop)/x"], ["x.js", "shop/x"]),
        (["!*.md"], True, ["a.py"], ["x/a.md"]),
        (["文档/*.md", "[z-a]"], True, ["文档/说明.md"], ["说明.md"]),
        (["café/*", "the\u0301/*"], True, ["cafe\u0301/a", "thé/a"], ["cafe/a"]),
        (["*a" * 200 + "*b"], True, [], ["a" * 250 + "bc"]),
    ],
)
def test_globs(globs, anywhere, matched, unmatched):
    compiled = Globs(globs, anywhere=anywhere)
    assert [path for path in (*matched, *unmatched) if compiled.first_match([path])] == matched


def test_imports_are_found_in_prose_alone():
    text = (
        "@one.md, (@two.md) and me@mail.example.\n`@span.md` ``a ` @double.md``\n"
        "````\n```\n@fenced.md\n````\n~~~\n@tilde.md\n~~~\n\n    @indented.md\n\n<!-- @comment.md -->\n"
        "- item\n\n    @in\\ list.md#part\n参见@文档.md。"
    )
    assert find_imports(text) == [(0, "one.md"), (0, "two.md"), (15, "in list.md"), (16, "文档.md")]


def test_imports_in_chinese_need_no_spaces():
    text = "请参考@docs/规范.md中的内容和@b.md，以及“@c.md”、《@d.txt》和@e.md（旧版）。另见 @v1.x版/说明.md"
    assert [path for _, path in find_imports(text)] == [
        "docs/规范.md",
        "b.md",
        "c.md",
        "d.txt",
        "e.md",
        "v1.x版/说明.md",
    ]


def test_secrets_are_told_from_talk_of_secrets():
    found = ["sk-" + "a1B2" * 8, "ghp_" + "a1" * 18, "AKIA" + "Q7" * 8, "密码：x9Kq27Lm4Tz8Wd", "db://me:h7nter22@db"]
    harmless = ["api_key = os.environ['KEY2']", "token: YOUR_TOKEN_123456", "task-" + "a1" * 12, "db://me:password@db"]
    assert [problem.line for problem in secrets("\n".join([*found, *harmless]), hidden=True)] == list(range(len(found)))
