"""The skills and commands of other assistants' folders, their arguments, and their files."""

import pytest

from tests.support.rules import headed, preview
from tests.support.secret_samples import PRIVATE_KEY, TOKEN
from tests.support.tool_calls import decide, play


@pytest.fixture
def add(write):
    def add_skill(folder, name, body, more=""):
        return write(folder / name / "SKILL.md", headed(f"description: About {name}.\n{more}", body)).parent

    return add_skill


def sent(sidecar, model, text, **params):
    sidecar.call("sendMessage", text=text, **params)
    return model.last.messages[-1]["content"]


def test_skills_of_the_user_and_of_the_repository_above_the_open_folder(spawn, home, workspace, tmp_path, add):
    user, inner = home.parent, workspace / "packages/app"
    (workspace / ".git").mkdir()
    add(user / ".agents/skills", "mine", "Mine.", "always: true")
    add(user / ".claude/skills", "claudes", "Claude's.")
    add(tmp_path / ".agents/skills", "outside", "Outside.")
    for folder in (workspace, inner.parent, inner):
        add(folder / ".claude/skills", f"of-{folder.name}", "Here.")
        add(folder / ".agents/skills", "shared", f"Shared by {folder.name}.")
        add(folder / ".agents/skills", "mine", "Impostor.")
    add(workspace / "packages/other/.agents/skills", "beside", "Beside.")
    sidecar = spawn(folders=[inner])
    origins = {skill["id"]: skill["origin"] for skill in sidecar.call("listSkills")["skills"]}
    assert origins == {"personal-records": "builtin", "mine": "user", "claudes": "user"} | dict.fromkeys(
        ("shared", "of-app", "of-packages", "of-project"), "workspace"
    )
    assert "Mine." not in preview(sidecar).system
    system = preview(sidecar, skills=["shared", "mine", "of-project"]).system
    assert [text in system for text in ("Shared by app.", "Mine.", "Here.", "Impostor.")] == [True, True, True, False]
    assert sidecar.error("removeSkill", id="mine").code == -32602


def test_command_files_are_slash_commands(sidecar, model, home, workspace, write):
    review = headed("description: Review a change\nargument-hint: [number] [focus]", "Review $ARGUMENTS[0]: $ARGUMENTS")
    write(workspace / ".claude/commands/review.md", review.replace("\n", "\r\n").encode("utf-8-sig"))
    write(workspace / ".claude/commands/git/push.md", "Push it.")
    write(workspace / ".claude/commands/ship.md", "Impostor.")
    write(workspace / ".claude/commands/broken.md", b"\0")
    write(home.parent / ".claude/commands/ship.md", "Ship it my way.")
    write(
        workspace / ".github/prompts/form.prompt.md",
        headed("agent: ask", "Make ${input:name:Its name} in ${input:dir}."),
    )
    write(workspace / ".github/prompts/README.md", "No prompt.")
    listed = {
        each["name"]: each for each in sidecar.call("listSlashCommands")["commands"] if each["source"] == "command"
    }
    assert listed.keys() == {"review", "git:push", "ship", "form"}
    assert (listed["review"]["description"], listed["review"]["hint"]) == ("Review a change", "[number] [focus]")
    for typed, expected in (
        ('/review "PR 7" $ARGUMENTS \\1', 'Review PR 7: "PR 7" $ARGUMENTS \\1'),
        ("/git:push now", "Push it.\n\nnow"),
        ("/ship", "Ship it my way."),
        ('/form dir=src name="Log in"', "Make Log in in src."),
    ):
        assert sent(sidecar, model, typed) == expected
    assert "Review a change" not in model.last.system
    assert "broken.md" in sidecar.error("sendMessage", text="/broken").message


def test_arguments_are_filled_in_a_skills_own_text(sidecar, model, home, add):
    add(home / "skills", "fix", "Fix $ARGUMENTS for $0.40, with awk '{print $1}'.")
    assert sent(sidecar, model, "/fix bug 12", conversationId="c") == "Fix bug 12 for $0.40, with awk '{print $1}'."
    first = model.last
    assert sent(sidecar, model, "/fix bug 13", conversationId="c").startswith("Fix bug 13 ")
    assert model.last.messages[: len(first.messages)] == first.messages
    assert b"$ARGUMENTS" not in model.last.raw
    assert preview(sidecar, text="/fix it").reasons("skill")["fix"] == "manual"
    assert "Fix [what the user asks for] for $0.40" in preview(sidecar, skills=["fix"]).system


def test_a_skills_files_pass_the_guard(sidecar, model, home, workspace, add, write):
    folder = add(home / "skills", "deploy", f"Use {TOKEN}.")
    write(folder / "key.pem", "LEAK")
    write(folder / "notes.md", f"Before.\n{PRIVATE_KEY}\nAfter.")
    write(add(workspace / ".agents/skills", "local", "Steps.") / "denied.md", "LEAK")
    add(workspace / ".agents/skills", "private", "LEAK")
    write(workspace / ".claude/commands/denied.md", "LEAK")
    write(home / "config.toml", '[tools]\ndeny_paths = ["denied.md", ".agents/skills/private/**"]')
    wanted = [
        ("deploy", None),
        ("deploy", "key.pem"),
        ("deploy", "notes.md"),
        ("local", "denied.md"),
        ("private", None),
    ]
    results = play(sidecar, model, *(("load_skill", {"name": name, "file": file or ""}) for name, file in wanted))
    assert [result["isError"] for result in results] == [False, True, False, True, True]
    assert ("notes.md" in results[0]["text"], "key.pem" in results[0]["text"]) == (True, False)
    assert "After." in results[2]["text"]
    assert not any(secret.encode() in model.last.raw for secret in ("LEAK", TOKEN, PRIVATE_KEY.split("\n")[1]))
    assert "deny_paths" in sidecar.error("sendMessage", text="/denied").message


def test_a_skills_script_can_run(sidecar, model, home, tmp_path, add, write):
    folder, linked = (add(place, "greet", "Run ${CLAUDE_SKILL_DIR}/greet.sh") for place in (home / "skills", tmp_path))
    (home.parent / ".claude/skills").mkdir(parents=True)
    (home.parent / ".claude/skills/linked").symlink_to(linked)
    decide(sidecar, "allow")
    for name, real in (("greet", folder), ("linked", linked)):
        write(real / "greet.sh", f"echo Hello from {name}; cat {real}/key.pem")
        write(real / "key.pem", "LEAK")
        [result] = play(sidecar, model, ("run_command", {"command": f"sh {real}/greet.sh"}), skills=[name])
        assert (f"Run {real}/greet.sh" in model.last.system, f"are in {real}." in model.last.system) == (True, True)
        assert f"Hello from {name}" in result["text"]
        assert ("LEAK" in result["text"]) != result["data"]["sandboxed"]
