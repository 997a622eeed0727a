"""What an import says about a slash command that two things claim."""


def test_a_command_file_and_a_skill_of_one_name_are_told_apart(spawn, home, tmp_path, write):
    command = write(home.parent / ".claude/commands/ship.md", "Ship it.\n")
    manifest = '{"id": "ship", "description": "Ships", "systemPrompt": "Ship.", "shortcuts": ["ship"]}'
    notes = spawn().call("importSkills", source=str(write(tmp_path / "ship.json", manifest)))["notes"]
    assert f"/ship starts {command}, and not ship." in notes
