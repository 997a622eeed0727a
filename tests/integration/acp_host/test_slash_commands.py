import pytest

from tests.support.sidecar import RpcError, eventually


def command_names(agent):
    updates = agent.updates("available_commands_update")
    return [command["name"] for command in updates[-1]["availableCommands"]] if updates else []


def test_rules_are_saved_switched_and_shown_without_the_model(agent, model, home):
    assert "0/4000" in agent.prompt("/rules")
    agent.prompt("/rules set Answer in French.\n- Be brief.")
    assert "```\nAnswer in French.\n- Be brief.\n用中文注释\n```" in agent.prompt("/rules add 用中文注释")
    assert model.requests == []
    agent.prompt("hi")
    assert (home / "personal-rules.md").read_text() in model.last.system
    assert "✓ personal" in agent.prompt("/rules explain")
    assert "**off**" in agent.prompt("/rules off")
    assert "- personal" in agent.prompt("/rules explain")
    agent.prompt("/rulesless is a message")
    assert "French" not in model.last.system
    assert [message["content"] for message in model.last.messages] == ["hi", "Good answer.", "/rulesless is a message"]


def test_a_refused_change_leaves_the_rules_as_they_were(agent, home, write):
    rules = write(home / "personal-rules.md", "Keep me.")
    refusals = {"/rules set": "invalid", "/rules off please": "invalid", f"/rules add {'x' * 4000}": "rulesTooLong"}
    for text, kind in refusals.items():
        with pytest.raises(RpcError) as refusal:
            agent.prompt(text)
        assert (refusal.value.kind, rules.read_text()) == (kind, "Keep me.")
    write(rules, "规则".encode("gbk"))
    with pytest.raises(RpcError, match="not UTF-8"):
        agent.prompt("/rules add More.")
    assert rules.read_bytes() == "规则".encode("gbk")


def test_scope_and_model_are_listed_and_chosen(agent, model, home, write):
    write(home / "prompts" / "jvm.md", "RULE-JVM")
    assert "✓ jvm\n" in agent.prompt("/scope jvm")
    assert "/mock-large" in agent.prompt("/model")
    agent.prompt("/model mock-large")
    agent.prompt("hi")
    assert (model.last.body["model"], "RULE-JVM" in model.last.system) == ("mock-large", True)


def test_skills_are_offered_as_commands_and_switched(start_agent, sidecar, model, workspace):
    shortcut = {"command": "roast", "prompt": "Review this."}
    sidecar.call("saveSkill", id="critic", description="Reviews", systemPrompt="SKILL-CRITIC", shortcuts=[shortcut])
    agent = start_agent()
    agent.new_session(workspace)
    assert {"rules", "skills", "roast"} <= set(eventually(lambda: command_names(agent)))
    agent.prompt("/roast my code")
    assert "SKILL-CRITIC" in model.last.system
    assert "✓ critic: Reviews" in agent.prompt("/skills")
    assert "- critic" in agent.prompt("/skills off critic")
    eventually(lambda: "roast" not in command_names(agent))


def test_messages_follow_the_language_of_the_environment(start_agent, model, workspace):
    agent = start_agent({**model.environment(), "LANG": "zh_CN.UTF-8"})
    agent.new_session(workspace)
    assert "个人规则**已启用**" in agent.prompt("/rules")
    assert "规则" in agent.updates("available_commands_update")[0]["availableCommands"][0]["description"]
