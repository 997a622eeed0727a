"""The workspace walk, with git as the judge."""

import os
import random
import subprocess

import pytest

from pillion.core.ignore_patterns import ignore_patterns
from pillion.core.walk import walk
from tests.support.programs import program


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "me"))
    for name in ("XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "me"


def git(folder, *arguments):
    return subprocess.check_output([program("git"), *arguments], cwd=folder, stderr=subprocess.DEVNULL).decode()


def walked(root):
    return sorted(folder.inner + name for folder in walk(root) for name in folder.files + folder.links)


def by_git(root):
    return sorted(git(root, "ls-files", "-zo", "--exclude-standard").split("\0")[:-1])


def test_random_patterns_mean_what_they_mean_to_git(workspace, write):
    chance = random.Random(4)
    for folder in ("", "a/", "a/b/", "a/b/a/", "b/", "[a]/", "b/a b/"):
        for name in ("x.c", "ab", "1", "#c", "{a,b}"):
            write(workspace / folder / name, "")
    git(workspace, "init", "-q")
    words = r"a b * ** *.c a* ?b [ab] [!a]* [[:digit:]] \[a] \#c #c {a,b} [a [0-9] *b"
    steps = [*words.split(), "a b", "ab "]

    def pattern():
        body = "/".join(chance.choices(steps, k=chance.choice((1, 1, 2, 3))))
        return chance.choice(("", "", "!", "/", "!/")) + body + chance.choice(("", "", "/"))

    for _ in range(150):
        texts = ["\n".join(pattern() for _ in range(4)) for _ in range(2)]
        write(workspace / ".gitignore", texts[0])
        write(workspace / "a/.gitignore", texts[1])
        assert walked(workspace) == by_git(workspace), texts


@pytest.mark.parametrize("named", [True, False])
def test_the_files_above_a_subfolder_and_the_global_one_count(workspace, user, write, named):
    git(workspace, "init", "-q")
    write(workspace / ".gitignore", "*.log\n/app/local/\n")
    write(workspace / ".git/info/exclude", "mine\n")
    write(user / ("my ignores" if named else ".config/git/ignore"), "*.swp\n")
    if named:
        write(user / ".gitconfig", "[include]\n\tpath = more\n")
        write(user / "more", '[Core]\n\texcludesFile = "~/my ignores" ; mine\n')
    for name in ("a.log", "local/a", "mine", "a.swp", "kept", "deep/local/kept"):
        write(workspace / "app" / name, "")
    assert walked(workspace / "app") == by_git(workspace / "app") == ["deep/local/kept", "kept"]


def test_an_open_folder_is_shown_though_a_file_above_ignores_everything(workspace, write):
    write(workspace / ".gitignore", "*\n")
    assert walked(write(workspace / "project/a.py", "").parent) == ["a.py"]


@pytest.mark.skipif(os.name == "nt", reason="needs a named pipe")
def test_no_ignore_file_holds_up_the_walk(workspace, write):
    write(workspace / ".gitignore", "*a" * 40 + "b\n" + "**/" * 300 + "c\n" + "[" * 5000)
    write(workspace / "sub" / ("a" * 200), "")
    os.mkfifo(workspace / "sub/.gitignore")
    assert walked(workspace) == [".gitignore", "sub/.gitignore", "sub/" + "a" * 200]


def test_a_name_matches_however_the_system_spells_it():
    spellings = ["café", "cafe\u0301", "café".encode().decode("ascii", "surrogateescape")]
    assert [ignore_patterns("café").excludes(name) for name in spellings] == [True] * 3
