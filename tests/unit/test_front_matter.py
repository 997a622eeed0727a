import contextlib
import subprocess
import sys

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from pillion.core.front_matter import as_list, parse
from pillion.core.text import is_text
from pillion.skills.skill import SkillLocation, read_skill
from pillion.skills.writing import skill_text
from pillion_protocol.skills import SaveSkillParams, Shortcut

words = st.text(st.sampled_from("ab *:#,'\"\\{}[]-|>&!\n\t中é"), max_size=30)
keys = st.sampled_from(["name", "globs", "description", "metadata", "title"])
tables = st.dictionaries(keys, words, min_size=1)
values = words | st.lists(words, min_size=1, max_size=3) | tables | st.lists(tables, min_size=1, max_size=2)


@given(
    st.dictionaries(keys, values, min_size=1),
    st.sampled_from([None, '"', "'"]),
    st.booleans(),
    st.sampled_from([20, 200]),
)
def test_valid_yaml_reads_as_pyyaml_reads_it(header, style, unicode, width):
    written = yaml.safe_dump(header, allow_unicode=unicode, default_style=style, width=width)
    read = parse(f"---\n{written}---\nBody")
    assert ({key: read.get(key) for key in header}, read.faults, read.body) == (header, [], "Body")


@given(st.lists(st.sampled_from([*"ab:-#'\"[]{}|>*&!\t ", "\n", "\n  ", "---\n", "k: ", "\\", "\u3000"])).map("".join))
def test_nothing_makes_it_raise(text):
    for entry in parse(f"---\n{text}\n---\n").entries.values():
        with contextlib.suppress(ValueError):
            assert all(as_list(entry.value))


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("Use when: deploying", "Use when: deploying"),
        ('"Fast" rules: for all', '"Fast" rules: for all'),
        ("'It''s here' # note", "It's here"),
        ('["beta"]', '["beta"]'),
        (">-\n  one\n  two", "one two"),
        ("|\n  one\n\n  # two", "one\n\n# two"),
        ("\n  one\n  two", "one two"),
        ("one\n  two", "one two"),
        ("no", "no"),
        (r'"caf\u00e9"', "café"),
        (r'"half \ud800 \0"', r'"half \ud800 \0"'),
    ],
)
def test_prose_is_read_as_typed(written, expected):
    assert parse(f"---\ndescription: {written}\nname: x\n---\n").text("description") == expected


def test_aliases_and_deep_nesting_are_not_expanded():
    bomb = "k: [&a ['x','x'], " + ", ".join(f"&{chr(98 + n)} [*{chr(97 + n)}, *{chr(97 + n)}]" for n in range(24)) + "]"
    assert isinstance(parse(f"---\n{bomb}\n---\n").get("k"), str)
    assert isinstance(parse(f"---\nk: {'[' * 5000}'x'\n---\n").get("k"), str)
    assert parse(f"---\nk:\n{'- ' * 5000}x\n---\n").faults == []


prose = st.text(max_size=40).filter(is_text)


@given(prose.filter(str.strip), prose, prose)
def test_a_saved_skill_reads_back_here_and_as_yaml(description, title, prompt):
    shortcuts = [Shortcut(command="go", title=title, prompt=prompt)]
    text = skill_text(SaveSkillParams(id="s", system_prompt="---\nDo.", description=description, shortcuts=shortcuts))
    skill = read_skill(SkillLocation("s", "", "home"), text)
    assert (skill.description, skill.shortcuts, skill.prompt) == (description.strip(), shortcuts, "---\nDo.")
    assert next(yaml.safe_load_all(text.partition("\n---\n")[0]))["description"] == description.strip()


def test_common_headers_need_no_yaml():
    header = (
        "name: a\ndescription: 'It''s: good'\nglobs: [\"*.py\"]\npaths: [*.c, *.h]\nmetadata:\n  always: true\n"
        '  shortcuts:\n    - command: today\n      title: "Today"\n  more: \'[{"command": "x"}]\''
    )
    program = "import sys; from pillion.core.front_matter import parse\n"
    program += "print(parse(sys.argv[1]).get('metadata'), 'yaml' in sys.modules)"
    result = subprocess.run([sys.executable, "-c", program, f"---\n{header}\n---\n"], capture_output=True, text=True)
    metadata = {"always": "true", "shortcuts": [{"command": "today", "title": "Today"}], "more": '[{"command": "x"}]'}
    assert result.stdout == f"{metadata} False\n"
