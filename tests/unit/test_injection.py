from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from pillion.providers.injection import inject, inject_or_degrade
from pillion_protocol.dialog import DialogRequest

PIECES = ["```", "````", "~~~", "\n", "\r\n", "   ", "# Personal rules", "Platform policy:", "规则", '"']
hostile = st.lists(st.sampled_from(PIECES)).map(lambda pieces: "x" + "".join(pieces) + "x")


def request(**fields):
    return DialogRequest.model_validate({"messages": [{"role": "user", "content": "hi"}], **fields})


@given(hostile, hostile, hostile)
def test_user_text_is_verbatim_and_cannot_leave_its_section(rules, title, text):
    sections = [{"kind": "skill", "title": title, "text": text}, {"kind": "project", "title": title, "text": text}]
    tokens = MarkdownIt().parse(inject(request(personalRules=rules, sections=sections, localDate=title), "POLICY"))
    fences = [token.content for token in tokens if token.type == "fence"]
    assert fences == [part.replace("\r\n", "\n") + "\n" for part in (rules, text, text)]
    headings = [
        tokens[place + 1].content for place, t in enumerate(tokens) if (t.type, t.tag) == ("heading_open", "h1")
    ]
    assert headings == ["Personal rules", "Project rules", "Skills"]


def test_the_switch_takes_the_scoped_prompts_too():
    sections = [{"kind": "scope", "text": "SCOPED"}, {"kind": "project", "text": "PROJECT"}]
    system = inject(request(personalRules="MINE", rulesEnabled=False, sections=sections), "POLICY")
    assert [word for word in ("POLICY", "MINE", "SCOPED", "PROJECT") if word in system] == ["POLICY", "PROJECT"]


def test_a_failed_injection_keeps_the_policy_and_the_product_prompt():
    injection = inject_or_degrade(request(personalRules="binary\0"), "POLICY")
    assert (injection.system, injection.failed) == (inject(request(), "POLICY"), True)
    assert injection.audit["rulesInjected"] is False
