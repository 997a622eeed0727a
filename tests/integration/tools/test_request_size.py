"""A request stays small, and the model finds the rest."""

import pytest

from tests.support.tool_calls import configure, decide, play, reaches, scripted


def numbered(count):
    schema = {"type": "object", "properties": {"query": {"type": "string", "description": "What to look for. " * 6}}}
    tools = [{"name": f"report_{n}", "description": f"Report {n}. " * 12, "inputSchema": schema} for n in range(count)]
    return [*tools, {"name": "forecast", "description": "Tells the weather. 查询天气预报 " * 6, "inputSchema": schema}]


def test_one_word_with_everything_on(sidecar, model):
    sidecar.call("sendMessage", text="Hi")
    assert len(model.last.raw) < 15_000
    assert {"read_file", "edit_file", "create_task"} <= set(model.last.tool_names)
    assert not {"find_tools", "call_tool"} & set(model.last.tool_names)


def test_200_tools_and_400_skills(spawn, model, home, write):
    configure(home, big=scripted(tools=numbered(197)), small=scripted(tools=["echo", "pid"]))
    for number in range(400):
        text = f"---\nname: s{number}\ndescription: {f'Helps with subject {number}. ' * 8}\n---\nDo it."
        write(home / f"skills/s{number}/SKILL.md", text)
    sidecar = spawn()
    reaches(sidecar, "big"), reaches(sidecar, "small")
    for text in ("Hi", "Report 150 on the weather"):
        sidecar.call("sendMessage", text=text, conversationId="c")
    first, second = model.requests
    assert len(first.raw) < 30_000
    assert first.body["tools"] == second.body["tools"]
    assert {"find_tools", "mcp__small__echo", "read_file", "create_task"} <= set(first.tool_names)
    assert "mcp__big__forecast" not in first.tool_names

    decide(sidecar, "allow")
    assert not play(sidecar, model, ("mcp__big__report_196", {}))[0]["isError"]
    for query in ("weather tomorrow", "明天的天气", "mcp__big__forecast"):
        assert (
            "\n- mcp__big__forecast"
            in play(sidecar, model, ("find_tools", {"query": query}), conversationId=query)[0]["text"]
        )
    later = spawn()
    later.call("sendMessage", text="Again", conversationId="明天的天气")
    assert model.last.body["tools"] == first.body["tools"]
    later.call("sendMessage", text="Again", conversationId="明天的天气", scopes=["jvm"])
    assert "mcp__big__forecast" in model.last.tool_names
    assert len(model.last.raw) < 32_000

    later.call("saveSkill", id="report", systemPrompt="Report.", requiredTools=["mcp__big__report_190"])
    later.call("sendMessage", text="Hi", skills=["report"])
    assert "mcp__big__report_190" in model.last.tool_names


def test_a_small_context_prefers_the_users_own_tools(spawn, model, home, write):
    provider = f'[providers.small]\nkind = "openai"\nbase_url = "{model.url}"\ncontext_tokens = 4096\n'
    write(home / "config.toml", f'model = "small/mock"\n{provider}')
    configure(home, s=scripted())
    sidecar = spawn({})
    own = reaches(sidecar, "s")["tools"]
    sidecar.call("sendMessage", text="Hi")
    assert len(model.last.raw) < 6000
    assert {*own, "find_tools"} <= set(model.last.tool_names)
    decide(sidecar, "allow")
    assert len(play(sidecar, model, ("mcp__s__big", {}))[0]["text"]) < 4096


def test_a_shortcut_brings_the_tool_that_it_names_however_few_fit(sidecar, model, home, write):
    write(home / "config.toml", "[tools]\nbudget_bytes = 2400\n")
    sidecar.call("sendMessage", text="Hi")
    assert "generate_weekly_review" not in model.last.tool_names
    sidecar.call("sendMessage", text="/week")
    assert "generate_weekly_review" in model.last.tool_names


def test_a_context_of_8k_has_the_record_tools_of_daily_use(spawn, model, home, write):
    provider = f'[providers.small]\nkind = "openai"\nbase_url = "{model.url}"\ncontext_tokens = 8192\n'
    write(home / "config.toml", f'model = "small/mock"\n{provider}')
    spawn({}).call("sendMessage", text="本周回顾")
    assert {"create_task", "query_tasks", "search_personal_data", "generate_weekly_review"} < {*model.last.tool_names}


@pytest.mark.parametrize(
    ("text", "tool"),
    [
        ("/today", "generate_daily_review"),
        ("Add a task to renew the certificate", "create_task"),
        ("Mark that task as done", "complete_task"),
        ("Search my records for certificate", "search_personal_data"),
    ],
)
def test_the_stand_in_is_shown_the_one_record_tool_that_is_meant(spawn, gguf, text, tool):
    preview = spawn({"PILLION_MODEL": str(gguf)}).call("previewRequest", text=text)
    assert [offered["name"] for offered in preview["tools"]] == [tool]


def test_a_small_local_model_gets_a_short_list_and_the_tools_that_a_message_is_about(spawn, tmp_path):
    # A preview loads nothing, and goes by the file's size.
    with (file := tmp_path / "model.gguf").open("wb") as sparse:
        sparse.truncate(10**9)
    sidecar = spawn({"PILLION_MODEL": str(file)})
    greeting, request = (sidecar.call("previewRequest", text=text) for text in ("Hi", "Add a task to call the bank"))
    assert {"find_tools", "call_tool"} < {tool["name"] for tool in greeting["tools"]}
    assert len(greeting["system"]) + len(str(greeting["tools"])) < 2200
    assert (request["system"], request["tools"]) == (greeting["system"], greeting["tools"])
    assert "- create_task:" in request["appended"]
