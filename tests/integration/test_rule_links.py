import json
from pathlib import Path

import pytest

from tests.support.folders import contents
from tests.support.rules import headed, preview
from tests.support.sidecar import eventually
from tests.support.terminal import Terminal

PLACES = {
    "claude": ".claude/CLAUDE.md",
    "codex": ".codex/AGENTS.md",
    "opencode": ".config/opencode/AGENTS.md",
    "gemini": ".gemini/GEMINI.md",
    "qwen": ".qwen/QWEN.md",
    "copilot": ".copilot/instructions/pillion.instructions.md",
    "cline": ".cline/rules/pillion.md",
    "windsurf": ".codeium/windsurf/memories/global_rules.md",
    "devin": ".config/devin/AGENTS.md",
    "zed": ".config/zed/AGENTS.md",
    "goose": ".config/goose/.goosehints",
    "kiro": ".kiro/steering/pillion.md",
    "roo": ".roo/rules/pillion.md",
}


@pytest.fixture
def user(home):
    return home.parent


def tree(user):
    return {path: data for path, data in contents(user).items() if path.relative_to(user).parts[0] != "pillion"}


def states(sidecar):
    return {link["name"]: link["state"] for link in sidecar.call("listRuleLinks")["links"]}


def test_every_link_follows_each_change_and_leaves_no_trace(sidecar, user, home, write):
    write(user / PLACES["codex"], b"\xef\xbb\xbfMine.\r\nNo line end")
    write(user / PLACES["gemini"], "我的规则\n".encode("gbk"))
    write(user / PLACES["qwen"], "Wide.\n".encode("utf-16"))
    write(user / PLACES["zed"], b"")
    before = tree(user)
    first = sidecar.call("saveRules", content="First rule.")
    assert tree(user) == before

    def holders(text):
        files = {name: data for name, place in PLACES.items() if (data := tree(user).get(user / place))}
        return {name for name, data in files.items() if text.encode("utf-16-le" if name == "qwen" else "utf-8") in data}

    sidecar.call("linkRules", names=list(PLACES))
    assert (holders("First rule."), states(sidecar)) == (set(PLACES), dict.fromkeys(PLACES, "current"))
    assert (user / PLACES["copilot"]).read_text().startswith('---\napplyTo: "**"\n---\n')
    sidecar.call("saveRules", content="Second rule.")
    assert (holders("First rule."), holders("Second rule.")) == (set(), set(PLACES))
    sidecar.call("toggleRules", enabled=False)
    assert {path: data for path, data in tree(user).items() if data} == {p: data for p, data in before.items() if data}
    sidecar.call("toggleRules", enabled=True)
    sidecar.call("restoreRules", revision=first["revision"])
    assert holders("First rule.") == set(PLACES)
    write(home / "personal-rules.md", "By hand.")
    eventually(lambda: holders("By hand.") == set(PLACES))
    sidecar.call("unlinkRules", names=list(PLACES))
    assert tree(user) == before


def test_a_link_stays_where_the_variables_of_its_shell_put_it(cli, tmp_path, user, write):
    places = {
        "CLAUDE_CONFIG_DIR": "CLAUDE.md",
        "CODEX_HOME": "AGENTS.md",
        "OPENCODE_CONFIG_DIR": "AGENTS.md",
        "GEMINI_CLI_HOME": ".gemini/CONTEXT.md",
        "QWEN_HOME": "QWEN.md",
    }
    write(tmp_path / "GEMINI_CLI_HOME/.gemini/settings.json", '// Mine\n{"context": {"fileName": ["CONTEXT.md"]}}')
    cli("rules", "link", *list(PLACES)[:5], env={name: str(tmp_path / name) for name in places})
    cli("rules", "add", "Be", "brief.")
    assert all("Be brief." in (tmp_path / name / file).read_text() for name, file in places.items())
    assert tree(user) == {}
    links = json.loads(cli("rules", "links", "--json").stdout)["links"]
    assert [link["state"] for link in links] == ["current"] * 5


def test_symlinks_stay_and_a_shared_file_has_one_block(sidecar, user, home, write):
    dotfile = write(user / "dotfiles/agents.md", "Mine.\n")
    sidecar.call("saveRules", content="The rule.")
    for name, target in (("claude", dotfile), ("codex", dotfile), ("qwen", home / "personal-rules.md")):
        (user / PLACES[name]).parent.mkdir()
        (user / PLACES[name]).symlink_to(target)
    sidecar.call("linkRules", names=["claude", "codex", "qwen"])
    sidecar.call("unlinkRules", names=["claude", "qwen"])
    assert (dotfile.read_text().count("The rule."), states(sidecar)) == (1, {"codex": "current"})
    sidecar.call("unlinkRules", names=["codex"])
    assert (dotfile.read_text(), (home / "personal-rules.md").read_text()) == ("Mine.\n", "The rule.")
    assert all((user / PLACES[name]).is_symlink() for name in ("claude", "codex", "qwen"))


def test_a_hand_edit_of_the_block_goes_to_the_history(sidecar, user):
    sidecar.call("saveRules", content="Use tabs.")
    sidecar.call("linkRules", names=["codex"])
    sidecar.call("saveRules", content="Use tabs!")
    file = user / PLACES["codex"]
    file.write_text(file.read_text().replace("tabs", "spaces") + "Below.\n")
    sidecar.call("saveRules", content="Be brief.")
    (link,) = sidecar.call("listRuleLinks")["links"]
    assert sidecar.call("diffRules", revision=link["keptEdit"])["content"] == "Use spaces!\n"
    assert sidecar.call("listRuleHistory")["versions"][0]["revision"] == sidecar.call("getRules")["revision"]
    assert (link["state"], "spaces" in file.read_text(), file.read_text()[-7:]) == ("current", False, "Below.\n")


def test_opencode_keeps_the_rules_that_it_took_from_claude_code(sidecar, user, write):
    claude, opencode = write(user / PLACES["claude"], "From Claude.\n"), user / PLACES["opencode"]
    sidecar.call("saveRules", content="The rule.")
    sidecar.call("linkRules", names=["claude", "opencode"])
    assert [opencode.read_text().count(text) for text in ("From Claude.", "The rule.")] == [1, 1]
    claude.write_text(claude.read_text().replace("From Claude.", "Changed."))
    eventually(lambda: "Changed." in opencode.read_text())
    sidecar.call("toggleRules", enabled=False)
    assert not opencode.exists()


def test_the_states_name_what_is_wrong(cli, user, home, write):
    write(home / "config.toml", "[rules]\nmax_length = 9000\n")
    write(user / ".codex/AGENTS.override.md", "Other.")
    cli("rules", "link", "codex", "windsurf", "zed")
    assert "6,000" in cli("rules", "set", "x" * 6001).stderr
    write(home / "personal-rules.md", "y" * 6001)
    links = json.loads(cli("rules", "links", "--json").stdout)["links"]
    assert [link["state"] for link in links] == ["masked", "tooLong", "stale"]
    assert "xxx" in (user / PLACES["zed"]).read_text()
    assert "Codex (masked)" in cli("doctor").stdout


def test_a_link_that_cannot_be_written_is_not_made(sidecar, user, write):
    sidecar.call("saveRules", content="The rule.")
    (user / ".codex").mkdir()
    (user / PLACES["codex"]).symlink_to(user / "away/AGENTS.md")
    write(user / PLACES["qwen"], "<!-- pillion:begin -->\nMine?\n")
    before = tree(user)
    assert "claude, codex" in str(sidecar.error("linkRules", names=["zed", "cursor"]))
    assert "missing file" in str(sidecar.error("linkRules", names=["codex", "qwen"]))
    assert (states(sidecar), tree(user)) == ({}, before)


@pytest.mark.parametrize("absence", ["no folder", "empty mount point", "dangling link"])
def test_rules_on_an_absent_drive_are_not_empty(spawn, cli, absence, user, home, write, tmp_path):
    drive = write(tmp_path / "drive/rules.md", "The rule.").parent
    home.mkdir()
    if absence == "dangling link":
        (home / "personal-rules.md").symlink_to(drive / "rules.md")
    else:
        write(home / "config.toml", f"[rules]\npath = '{drive / 'rules.md'}'\n")
    cli("rules", "link", "codex")
    drive.rename(tmp_path / "unplugged")
    if absence == "empty mount point":
        drive.mkdir()
    sidecar = spawn()
    assert sidecar.call("getRules")["problem"]
    assert preview(sidecar).reasons("personal") == {"global": "unreadable"}
    for method, params in (("saveRules", {"content": "New."}), ("openRulesFile", {}), ("importRules", {})):
        assert sidecar.error(method, params).kind == "unreadable"
    sidecar.call("toggleRules", enabled=True)
    assert (states(sidecar), list(drive.glob("*"))) == ({"codex": "stale"}, [])
    assert "The rule." in (user / PLACES["codex"]).read_text()
    write(drive / "rules.md", "Back.")
    eventually(lambda: "Back." in (user / PLACES["codex"]).read_text())


def test_an_import_brings_each_rule_once(sidecar, user, write):
    sidecar.call("saveRules", content="Mine.")
    write(user / PLACES["claude"], "- Use tabs\n@style.md\n@~/.ssh/config\n")
    write(user / ".claude/style.md", "- Short names\n")
    write(user / ".ssh/config", "Host private\n")
    write(user / ".claude/rules/go.md", headed("paths: '**/*.go'", "Use gofmt."))
    write(user / PLACES["codex"], "- Use tabs\r\n- Be brief\r\n".encode("utf-16"))
    sidecar.call("linkRules", names=["claude", "codex", "opencode", "copilot"])
    imported = sidecar.call("importRules")
    content = imported["rules"]["content"]
    assert content == "Mine.\n\n- Use tabs\n@~/.ssh/config\n\n- Short names\n\n- Be brief\n"
    assert {Path(each["path"]).name for each in imported["sources"] if each.get("problem")} == {"CLAUDE.md", "go.md"}
    for params in ({}, {"path": str(user / PLACES["opencode"])}, {"path": str(user / PLACES["copilot"])}):
        assert sidecar.call("importRules", params)["rules"]["content"] == content


def test_an_import_past_the_limit_changes_nothing_until_it_is_raised(cli, home, workspace, write):
    write(workspace / "long.md", "".join(f"- Rule {number}\n" for number in range(500)))
    assert "no such file" in cli("rules", "import", "absent.md").stderr
    refused = cli("rules", "import", "long.md")
    assert (refused.returncode, "--raise-limit" in refused.stderr, cli("rules").stdout) == (1, True, "")
    cli("rules", "import", "long.md", "--raise-limit")
    assert (home / "personal-rules.md").read_text() == (workspace / "long.md").read_text()


def test_the_first_run_offers_both_in_one_step(sidecar, user, write):
    assert "question" not in sidecar.call("getRulesOffer")
    write(user / PLACES["claude"], "Use tabs.")
    codex = write(user / PLACES["codex"], "Be brief.")
    assert sidecar.call("getRulesOffer")["question"] == "Found rules in Claude Code and Codex. Import and link them?"
    sidecar.call("answerRulesOffer", accept=True)
    assert sidecar.call("getRules")["content"] == "Use tabs.\n\nBe brief.\n"
    assert (states(sidecar), "Use tabs." in codex.read_text()) == ({"claude": "current", "codex": "current"}, True)
    sidecar.call("unlinkRules", names=["claude", "codex"])
    assert "question" not in sidecar.call("getRulesOffer")


def test_the_setup_wizard_makes_the_offer(model, user, workspace, write):
    codex = write(user / PLACES["codex"], "Be brief.")
    with Terminal("setup", env={}, cwd=workspace) as terminal:
        for prompt, keys in (
            ("Provider", "other"),
            ("API", "openai"),
            ("Base URL", model.url),
            ("Key", ""),
            ("Model", "1"),
        ):
            terminal.answer(prompt, f"{keys}\n")
        terminal.answer("Found rules in Codex. Import and link them?", "y\n")
        terminal.expect("current")
    assert "pillion:begin" in codex.read_text()
