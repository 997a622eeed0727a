import hashlib
import json
import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.sidecar import eventually

RULE = "Always answer in French.\n用中文写注释。"


def warnings(sidecar):
    return [event["message"] for event in sidecar.events("warning")]


def test_a_missing_file_is_created_and_means_no_rules(sidecar, home, model):
    result = sidecar.call("sendMessage", text="hi")
    assert (home / "personal-rules.md").read_bytes() == b""
    assert "Personal rules" not in model.last.system
    assert result["receipt"][0] == {
        "kind": "personal",
        "name": "global",
        "path": str(home / "personal-rules.md"),
        "applied": False,
        "reason": "empty",
        "length": 0,
    }
    assert "lastSavedAt" not in sidecar.call("getRules")


def test_saved_rules_reach_the_one_system_message_and_never_the_history(sidecar, home, model):
    rules = sidecar.call("saveRules", content=RULE)
    assert (home / "personal-rules.md").read_text("utf-8") == RULE
    assert (rules["length"], rules["maxLength"], rules["enabled"]) == (len(RULE), 4000, True)
    for text in ("one", "two"):
        result = sidecar.call("sendMessage", text=text, conversationId="c")
    assert [message["role"] for message in model.last.body["messages"]] == ["system", "user", "assistant", "user"]
    system = model.last.system
    assert system.index("Platform policy") < system.index("You are Pillion") < system.index(RULE)
    assert system == model.requests[0].system == sidecar.call("previewRequest", text="x")["system"]
    assert "French" not in json.dumps([model.last.messages, sidecar.call("getConversation", conversationId="c")])
    assert result["receipt"][0]["sha256"] == hashlib.sha256(RULE.encode()).hexdigest()


def test_rules_that_are_off_are_not_even_read(sidecar, home, model):
    assert sidecar.call("toggleRules")["enabled"] is False
    (home / "personal-rules.md").write_bytes(b"\xff\x00 would warn if it were read")
    assert sidecar.call("sendMessage", text="hi")["receipt"][0]["reason"] == "switchedOff"
    assert warnings(sidecar) == []
    assert sidecar.call("toggleRules")["enabled"] is True


def test_blank_rules_are_none(sidecar, model):
    sidecar.call("saveRules", content=" \n\t\u3000\n")
    sidecar.call("sendMessage", text="hi")
    assert "Personal rules" not in model.last.system


@pytest.mark.parametrize(
    ("content", "kind"),
    [("🙂" * 4001, "rulesTooLong"), ("a\0b", "rulesNotText"), ("a\ud800", "rulesNotText")],
    ids=repr,
)
def test_a_refused_save_changes_nothing(sidecar, content, kind):
    before = sidecar.call("saveRules", content="🙂" * 4000)
    assert sidecar.error("saveRules", content=content).kind == kind
    assert sidecar.call("getRules") == before
    assert len(sidecar.call("listRuleHistory")["versions"]) == 1


def test_a_failed_write_is_reported_and_leaves_no_version(sidecar, home):
    (home / "personal-rules.md").mkdir()
    error = sidecar.error("saveRules", content=RULE)
    assert (error.kind, "personal-rules.md" in error.message) == ("writeFailed", True)
    assert sidecar.call("listRuleHistory")["versions"] == []
    assert not list(home.glob(".*.tmp"))


def test_the_limit_and_the_path_are_settings(spawn, home, write, tmp_path):
    write(home / "config.toml", f"[rules]\nmax_length = 5\npath = '{tmp_path / 'mine.md'}'\n")
    sidecar = spawn(locale="zh-CN")
    assert "上限 5" in sidecar.error("saveRules", content="123456").message
    sidecar.call("saveRules", content="12345")
    assert (tmp_path / "mine.md").read_text() == "12345"


def test_a_file_replaced_with_the_same_size_and_time_counts_at_once(sidecar, home, model, write):
    path = write(home / "personal-rules.md", "RULE-OLD")
    times = path.stat()
    sidecar.call("sendMessage", text="1", conversationId="c")
    path.write_text("RULE-NEW")
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    sidecar.call("sendMessage", text="2", conversationId="c")
    path.unlink()
    sidecar.call("sendMessage", text="3", conversationId="c")
    found = [(b"RULE-OLD" in request.raw, b"RULE-NEW" in request.raw) for request in model.requests]
    assert found == [(True, False), (False, True), (False, False)]


def test_every_usual_encoding_gives_the_same_request(sidecar, home, write):
    crlf = RULE.replace("\n", "\r\n")
    saved = [RULE.encode(), crlf.encode("utf-8-sig"), crlf.encode("utf-16"), f"\ufeff{RULE}".encode("utf-16-be")]
    previews = []
    for data in saved:
        write(home / "personal-rules.md", data)
        previews.append(sidecar.call("previewRequest", text="hi"))
    assert RULE in previews[0]["system"]
    assert previews == previews[:1] * len(saved)


@pytest.mark.parametrize(
    ("data", "cause"),
    [(RULE.encode("gbk"), "not UTF-8"), (RULE[:9].encode("utf-16-le"), "binary"), (b"French " * 1000, "limit of 4000")],
    ids=["gbk", "binary", "long"],
)
def test_an_unusable_file_warns_and_a_later_save_keeps_its_bytes(sidecar, home, model, write, data, cause):
    path = write(home / "personal-rules.md", data)
    assert sidecar.call("sendMessage", text="hi")["text"] == "Good answer."
    [warning] = warnings(sidecar)
    assert (str(path) in warning, cause in warning, "French" in model.last.system) == (True, True, False)
    sidecar.call("saveRules", content="new")
    assert [copy.read_bytes() for copy in (home / "backups").iterdir()] == [data]


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo, lambda path: path.symlink_to(path), lambda p: p.symlink_to("x")])
def test_something_that_is_no_file_warns_and_the_chat_goes_on(sidecar, home, make):
    make(home / "personal-rules.md")
    assert sidecar.call("sendMessage", text="hi")["text"] == "Good answer."
    assert "personal-rules.md" in warnings(sidecar)[0]


def test_a_link_into_dotfiles_stays_a_link(sidecar, home, write, tmp_path):
    target = write(tmp_path / "dotfiles" / "rules.md", "old")
    (home / "personal-rules.md").symlink_to(target)
    assert sidecar.call("getRules")["content"] == "old"
    sidecar.call("saveRules", content="new")
    assert ((home / "personal-rules.md").is_symlink(), target.read_text()) == (True, "new")


def test_another_window_hears_of_a_save_and_a_toggle(spawn, model):
    first, second = spawn(), spawn()
    first.call("saveRules", content=RULE)
    second.call("sendMessage", text="hi")
    assert RULE in model.last.system
    assert eventually(lambda: second.heard("rulesChanged")) == [first.call("getRules")]
    first.call("toggleRules", enabled=False)
    second.call("sendMessage", text="hi")
    assert RULE not in model.last.system
    eventually(lambda: not second.heard("rulesChanged")[-1]["enabled"])
    assert [rules["enabled"] for rules in first.heard("rulesChanged")] == [True, False]


def test_open_rules_file_asks_the_editor(spawn, home):
    sidecar = spawn(capabilities={"window": {"showDocument": {"support": True}}})
    sidecar.handlers["window/showDocument"] = lambda params: {"success": True}
    path = home / "personal-rules.md"
    assert sidecar.call("openRulesFile") == {"path": str(path), "shown": True}
    assert (path.exists(), sidecar.asked[0]["params"]["uri"]) == (True, path.as_uri())


def test_the_log_says_whether_rules_were_injected(sidecar, home):
    sidecar.call("saveRules", content=RULE)
    sidecar.call("sendMessage", text="hi")
    sidecar.call("toggleRules", enabled=False)
    sidecar.call("sendMessage", text="hi")
    lines = [json.loads(line) for line in (home / "logs" / "pillion.log").read_text().splitlines() if line[0] == "{"]
    assert lines == [
        {"rulesInjected": True, "rulesLength": len(RULE), "rulesSha256": hashlib.sha256(RULE.encode()).hexdigest()},
        {"rulesInjected": False, "rulesLength": 0, "rulesSha256": None},
    ]


def test_policy_md_replaces_the_policy_and_a_broken_one_stops_the_turn(sidecar, home, model, write):
    write(home / "policy.md", "House policy.\n")
    sidecar.call("sendMessage", text="hi")
    assert model.last.system.startswith("House policy.\n\nYou are Pillion")
    write(home / "policy.md", b"\xff\xff")
    assert "policy.md" in sidecar.error("sendMessage", text="hi").message
    assert len(model.requests) == 1


def test_eight_sidecars_start_on_an_empty_home_and_lose_nothing(spawn, home):
    def work(number):
        sidecar = spawn()
        for round_number in range(3):
            sidecar.call("saveRules", content=f"rule {number}.{round_number}")
            sidecar.call("sendMessage", text="hi", conversationId=f"{number}.{round_number}")
        return sidecar

    with ThreadPoolExecutor(8) as pool:
        sidecar, *_ = pool.map(work, range(8))
    assert len(sidecar.call("listRuleHistory")["versions"]) == 24
    assert len(sidecar.call("listConversations")["conversations"]) == 24
    for path in (home, *home.rglob("*")):
        assert stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600), path


def test_a_misspelt_scope_is_not_switched_in_silence(cli):
    result = cli("rules", "off", "--scope", "databse")
    assert (result.returncode, "database" in result.stderr) == (1, True)
