"""The six acceptance points of the personal rules: editor, sidecar, backend and model, each its own process."""

import hashlib

from tests.support.model import Reply, sse

RULES = "Always answer in French.\n用中文注释。"
NOT_INJECTED = {"rulesInjected": False, "rulesLength": 0, "rulesSha256": None}


def test_saved_rules_reach_the_model_and_the_log_says_so(backend, spawn, model, home):
    sidecar = spawn(backend.environment())
    sidecar.call("saveRules", content=RULES)
    assert (home / "personal-rules.md").read_text(encoding="utf-8") == RULES

    result = sidecar.call("sendMessage", text="Hello")
    assert result["text"] == "Good answer."
    assert model.last.system.count(RULES) == 1
    assert model.last.messages == [{"role": "user", "content": "Hello"}]
    assert [entry["applied"] for entry in result["receipt"] if entry["kind"] == "personal"] == [True]

    sidecar.call("toggleRules", enabled=False)
    sidecar.call("sendMessage", text="Hello")
    assert "French" not in model.last.raw.decode()

    on, off = backend.audit_lines
    digest = hashlib.sha256(RULES.encode()).hexdigest()
    assert on.items() >= {"rulesInjected": True, "rulesLength": len(RULES), "rulesSha256": digest}.items()
    assert off.items() >= NOT_INJECTED.items()
    assert "French" not in backend.log


def test_the_field_is_on_the_wire_only_while_rules_are_on(backend, spawn, model):
    def pass_on(request):
        """The mock stands before the backend, to see what the sidecar sends it."""
        return Reply(raw=sse(*backend.dialog(**request.body)))

    model.default = lambda request: pass_on(request) if request.path == "/v1/dialog" else Reply("Oui")
    sidecar = spawn({"PILLION_PROVIDER": "backend", "PILLION_BASE_URL": model.url})
    sidecar.call("saveRules", content=RULES)
    assert sidecar.call("sendMessage", text="Hello")["text"] == "Oui"
    sidecar.call("toggleRules", enabled=False)
    sidecar.call("sendMessage", text="Hello")

    on, off = (request.body for request in model.requests if request.path == "/v1/dialog")
    assert (on["personalRules"], on["rulesEnabled"], on["rulesMeta"]["length"]) == (RULES, True, len(RULES))
    assert "personalRules" not in off
    assert off["rulesEnabled"] is False


def test_a_damaged_file_warns_and_a_long_save_is_refused(backend, spawn, home, write):
    sidecar = spawn(backend.environment())
    sidecar.call("saveRules", content=RULES)
    refusal = sidecar.error("saveRules", content="x" * 4001)
    assert refusal.kind == "rulesTooLong"
    assert "4000" in refusal.message
    assert sidecar.call("getRules")["content"] == RULES

    write(home / "personal-rules.md", b"\x00\xff\xfe\x01")
    assert sidecar.call("sendMessage", text="Hello")["text"] == "Good answer."
    assert "personal-rules.md" in sidecar.events("warning")[0]["message"]
    assert backend.audit_lines[0].items() >= NOT_INJECTED.items()
