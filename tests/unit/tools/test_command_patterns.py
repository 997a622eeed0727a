import random
import subprocess
import sys

import pytest

from pillion.tools.shell.patterns import is_allowed, is_denied
from pillion.tools.shell.syntax import leaves_running, lone_command

ALLOW = ["edit_file", "run_command(pytest *)", "run_command(git status)", "run_command(npm run test*)"]
DENY = ["run_command(rm *)", "run_command(git push *)"]


@pytest.mark.parametrize(
    "script",
    [
        *("pytest", "pytest -x tests/*.py\n", "pytest -k 'a; $(b)'", 'pytest -k "a or 测试" --maxfail=2 a.py::b'),
        *("git  status", "npm run test:unit -- -u"),
    ],
)
def test_a_pattern_allows_its_command(script):
    assert is_allowed(script, ALLOW)


@pytest.mark.parametrize(
    "script",
    [
        *("pytest; rm x", "pytest && rm x", "pytest | sh", "pytest &", "pytest\nrm x", "pytest # a\nrm x"),
        *("pytest $(rm x)", "pytest `rm x`", 'pytest "$(rm x)"', "pytest <(rm x)", "pytest ${a:=b}", "pytest $HOME"),
        *("pytest > x", "pytest 2>x", "pytest < x", "pytest <<< x", ">x pytest", "PATH=. pytest", "(pytest)"),
        *(
            "pytest2",
            "./pytest",
            "'pytest x'",
            "pytest 'open",
            "pytest\rrm x",
            "pytest \\\\; rm x",
            "git status -s",
            "",
        ),
    ],
)
def test_a_pattern_allows_nothing_more(script):
    assert not is_allowed(script, ALLOW)


@pytest.mark.parametrize(
    ("script", "verdict"),
    [
        *((each, True) for each in ("rm x", "ls; /bin/rm x", "echo $(rm x)", "A=1 'rm' $x", "\\rm x", "r\\\nm x")),
        *((each, True) for each in ("sudo -u a rm x", "ls | xargs rm", "bash -c 'ls; rm x'", "eval git push")),
        *((each, True) for each in ("if a; then rm x; fi", "git push", "find . -exec rm {} +", "time rm x")),
        *((each, False) for each in ("echo rm x", "git status", "rmdir x", "ls # rm x", "bash build.sh")),
        *((each, None) for each in ("$a x", "echo 'open", "cat a | sh", "/bin/r? x")),
    ],
)
def test_a_pattern_denies_its_command_anywhere(script, verdict):
    assert is_denied(script, DENY) is verdict


@pytest.mark.parametrize(
    ("pattern", "denied", "others"),
    [
        ("git push *", ["git -C app push", "git --no-pager -c a=b push origin"], ["git commit -m push", "git -C a"]),
        ("rm -rf *", ["rm -fr a", "rm -r -f a", "rm a -rfv"], ["rm -r a", "rm -f a", "ls -rf"]),
        ("git push --force*", ["git push origin main --force-with-lease"], ["git push origin", "git add --force"]),
        ("find * -delete", ["find . -delete -print"], ["find . -depth -ls"]),
    ],
)
def test_a_denial_holds_wherever_the_options_stand(pattern, denied, others):
    assert [each for each in (*denied, *others) if is_denied(each, [f"run_command({pattern})"])] == denied


def test_what_is_left_running_is_told_from_other_ampersands():
    left = ["serve &", "cd a && serve > log 2>&1 & sleep 1", "(serve &)"]
    others = ["a && b 2>&1 &> c", "a & b & wait", "a & b; kill %1", "curl 'a?b&c'", "echo $((1 & 2))"]
    assert list(filter(leaves_running, [*left, *others])) == left


@pytest.mark.skipif(sys.platform == "win32", reason="needs bash")
def test_what_counts_as_a_lone_command_is_one_to_bash_too(workspace):
    generator, pieces = random.Random(1), [*"ab  '\"\\;&|$`()<>#=!\n\t", "\\ ", "\\'", '\\"', "''", "é"]
    scripts = {"show " + "".join(generator.choices(pieces, k=generator.randint(1, 7))) for _ in range(20_000)}
    lone = {script: words for script in sorted(scripts) if (words := lone_command(script))}
    driver = 'show() { printf "%s\\n" $#; }; while IFS= read -rd "" line; do eval "$line"; done'
    fed = "".join(f"{script}\0" for script in lone)
    ran = subprocess.run(["bash", "-c", driver], input=fed, cwd=workspace, capture_output=True, text=True)
    assert len(lone) > 300
    assert (ran.stdout.split(), ran.stderr) == ([str(len(words) - 1) for words in lone.values()], "")
    assert not list(workspace.iterdir())
