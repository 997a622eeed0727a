"""A conversation in which everything comes up that could make a request begin otherwise than the one before it."""

from tests.support.model import Reply
from tests.support.rules import headed

TEXTS = ("PERSONAL-RULE", "ALWAYS-RULE", "GLOB-RULE", "SKILL-STEPS", "SQL-PROMPT")


def hold_conversation(start, model, home, workspace, write, through=lambda reply: reply, **params):
    """`start` gives a new sidecar, and `through` may wrap each reply. Returns the last sidecar."""
    write(home / "personal-rules.md", "PERSONAL-RULE")
    write(home / "prompts/database.md", "SQL-PROMPT")
    write(home / "skills/review/SKILL.md", headed("name: review\ndescription: Reviews code.", "SKILL-STEPS"))
    write(workspace / "AGENTS.md", "ALWAYS-RULE")
    write(workspace / ".cursor/rules/python.mdc", headed("globs: *.py", "GLOB-RULE"))
    write(workspace / "app.py", "print(1)\n")
    query = write(workspace / "report.sql", "select 1;\n")

    def say(text, *calls, **more):
        model.script(*(through(Reply(calls=[call])) for call in calls), through(Reply("Done.")))
        sidecar.finish(sidecar.start("sendMessage", text=text, conversationId="c", **params, **more), 600)
        assert [event["text"] for event in sidecar.events("toolResult") if event["isError"]] == []

    # The second zone is always on a later day than the first.
    write(home / "config.toml", '[records]\ntimezone = "Etc/GMT+12"\n')
    sidecar = start()
    say("Read the app.", ("read_file", {"path": "app.py"}))
    say("Review it.", ("load_skill", {"name": "review"}))
    say("And this query?", files=[{"uri": query.as_uri()}])
    sidecar.close()
    sidecar = start()
    say("Still there?", ("read_file", {"path": "app.py"}))
    write(home / "config.toml", '[records]\ntimezone = "Pacific/Kiritimati"\n')
    say("Good morning.")
    return sidecar
