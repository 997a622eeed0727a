"""What the guard keeps from a model, and what it lets pass."""

import json
import random
import time
from pathlib import Path

import pytest

from pillion.core.guard import REDACTED, Guard, Redactor, holds_secret, redact
from pillion.core.guard.names import may_hold_secrets
from tests.support.secret_samples import KEY_LINES, PRIVATE_KEY, TOKEN, letters

SECRET_NAMES = """.env .env~ .ENV.local prod.env #.env# .env.swp id_rsa.bak id_ed25519_work id_rsa.txt key.pem key.pem.1
terraform.tfstate.backup terraform.tfstate.1712345678.backup a.tfvars.json secrets/db_password.txt secrets/db kubeconfig
prod.kubeconfig kubeconfig-prod.yaml .docker/config.json .ssh/config .git/config .npmrc.old _netrc db_password.txt
secrets.prod.yaml credentials.json.orig .bash_history .pgpass AuthKey.p8 .vault-token api_key.txt .my.cnf a.pfx
node_modules/.env .flaskenv env.production local.settings.json deploy_key"""
PLAIN_NAMES = """.env.example .env.sample.bak env.py env.d.ts id_rsa.pub secrets.py src/secrets/manager.go kubeconfig.go
secrets/README.md password.ts password_reset.html tokens.json keys.c .docker/Dockerfile cacert.pem serviceaccount.yaml
node_modules/a/test/key.pem credentials.rs .bashrc hotkey.txt secrets.example.yaml deploy_key.pub env.prod.ts"""


@pytest.mark.parametrize(("names", "expected"), [(SECRET_NAMES, True), (PLAIN_NAMES, False)], ids=["secret", "plain"])
def test_names(names, expected):
    assert [name for name in names.split() if may_hold_secrets(name.split("/")) != expected] == []


def test_secrets_are_found_wherever_they_stand():
    value = "q7" + letters(20) + "9z"
    tokens = [TOKEN, "sk-" + "ant-api03-" + letters(95), "AKIA" + letters(16, "ABCDEFGH234567"), "AIza" + letters(35)]
    for token in tokens:
        for form in ("{}", "键{}。", 'token = "{}"', "https://me:{}@host/a", "\\n{}", "\x1b[32m{}\x1b[0m"):
            assert redact(form.format(token)) == form.format(REDACTED)
    for form in ("DB_PASSWORD={}", '"apiKey": "{}",', "postgres://app:{}@db/a", "Bearer {}", "密码：{}"):
        assert redact(form.format(value)) == form.format(REDACTED)
    numbered = "".join(f"{number}: +{line}\r\n" for number, line in enumerate(PRIVATE_KEY.split("\n")))
    for text in (PRIVATE_KEY, json.dumps({"private_key": PRIVATE_KEY}), numbered, PRIVATE_KEY[:170]):
        cleaned = redact(f"before\n{text}\nafter")
        assert not any(line in cleaned for line in KEY_LINES)
        assert (cleaned[:6], cleaned[-5:], cleaned.count("\n")) == ("before", "after", text.count("\n") + 2)


@pytest.mark.parametrize(
    "form",
    [
        "define('DB_PASSWORD', '{}');",
        "<password>{}</password>",
        "- name: DB_PASSWORD\r\n  value: {}",
        '{{"name": "API_TOKEN", "value": "{}"}}',
        '<add key="ApiKey" value="{}" />',
        "ENV API_TOKEN {}",
        'os.environ["API_KEY"] = "{}"',
        'os.getenv("API_KEY", "{}")',
        'const apiKey: string = "{}";',
        "DB_PASS={}",
        "Uid=app;Pwd={};",
        "secret_key_base: {}",
    ],
)
def test_a_labelled_value_is_found_in_each_syntax(form):
    assert redact(form.format("q7" + letters(20) + "9z")) == form.format(REDACTED)


def test_a_quoted_password_is_hidden_whole_whatever_its_signs():
    assert redact("SECRET_KEY = '{}'".format("k$7^q(2&" + "x*9w)=z4" + "_j+8v!c3")) == f"SECRET_KEY = '{REDACTED}'"


def test_headers_without_keys_cost_no_more_than_the_same_headers_closed():
    def seconds(text):
        start = time.thread_time()
        assert not holds_secret(text * 3000)
        return time.thread_time() - start

    header, *_, footer = PRIVATE_KEY.splitlines(keepends=True)
    assert seconds(header) < 5 * seconds(header + footer)


@pytest.mark.parametrize(
    "code",
    [
        'if line == "-----BEGIN ' + 'PRIVATE KEY-----":\n    start()',
        "token = self.oauth2_client_v2.refresh_token",
        "password = base64.b64decode(value)",
        'api_key = os.environ["OPENAI_API_KEY"]',
        'api_key = "sk-' + 'your-key-goes-here-1234567890"',
        "postgres://postgres:postgres@localhost/test and https://u:${PASSWORD}@host",
        '<div class="sk-fading-circle-and-a-long-name">',
        '"integrity": "sha512-' + letters(86) + '=="',
        "secret_key: Ed25519PrivateKey",
        'fields = ["password", "oauth2_client_id_v2"]',
        "- name: DB_PASSWORD\n  valueFrom: {secretKeyRef: {name: db}}",
        'TOKEN = "[A-Za-z0-9]{20,64}"',
        "private_key: ed25519.Ed25519PrivateKey",
        'SIGNIN_TOKEN = "/oauth2/v2.0/token"',
    ],
)
def test_ordinary_code_raises_no_alarm(code):
    assert not holds_secret(code)


def test_a_stream_is_redacted_however_it_is_cut():
    text, chance = f"one {TOKEN} two\n{PRIVATE_KEY}three\n{PRIVATE_KEY}{TOKEN}", random.Random(1)
    for _ in range(100):
        cuts, redactor = sorted(chance.sample(range(len(text)), 12)), Redactor()
        pieces = [redactor.feed(text[start:end]) for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
        assert "".join(pieces) + redactor.flush() == redact(text)


def test_judging_walking_and_hiding_agree(workspace, tmp_path, write):
    root = workspace / "app"
    (workspace / ".git").mkdir()
    write(workspace / ".cursorignore", "\ufeff/app/data/\r\n*.csv\r\nnode_modules\r\n")
    write(root / ".aiignore", "!*.csv\n!private\n")
    write(root / ".gitignore", ".env\n")
    excluded = ["data/a.txt", "A.CSV", "deep/private/a", "a.dump", "far/a"]
    for name in [*excluded, ".env", ".ssh/config", "a.py", "node_modules/a/index.js"]:
        write(root / name, "")
    (root / "setup.md").symlink_to(".env")
    (root / "table.md").symlink_to("A.CSV")
    guard = Guard([root], tmp_path / "home", ["private", "*.{dump,bin}", f"{root}/far/**"])
    assert {guard.judge(root / name).kind for name in [*excluded, "table.md", "data/new"]} == {"excluded"}
    assert {guard.judge(root / name).kind for name in (".env", "setup.md", ".ssh/config")} == {"secret"}
    assert (guard.judge(root / "a.py", "x = 1"), guard.judge(root / "a.py", TOKEN).kind) == (None, "secret")
    seen = {folder.inner + name for folder in guard.walk(root) for name in folder.files}
    assert seen == {".aiignore", ".gitignore", ".ssh/config", "a.py"}
    hidden = {".env", ".ssh", "A.CSV", "a.dump", "data", "deep/private", "far/a"}
    assert set(guard.survey(root).hidden) == {root / name for name in hidden}
    assert write(root / "deep/key.pem", "") in guard.survey(root).hidden
    assert guard.survey(root).controls == [root / ".aiignore"]
    assert guard.judge_files(root, [".env", "A.CSV", "a.py"]) == {n: guard.judge(root / n) for n in (".env", "A.CSV")}


def test_an_ignore_file_that_cannot_be_read_is_not_an_empty_one(workspace, tmp_path):
    (workspace / ".aiignore").symlink_to("gone")
    assert Guard([workspace], tmp_path / "home").judge(workspace / "a.py").kind == "excluded"


def test_a_skills_folder_in_home_stands_in_for_the_workspace(tmp_path, write):
    guard, skill = Guard([], tmp_path / "home"), tmp_path / "home/skills/a"
    assert guard.read_text(write(skill / "notes.md", f"Use {TOKEN}"), within=skill) == f"Use {REDACTED}"
    (skill / "more.md").symlink_to(write(tmp_path / "home/config.toml", ""))
    assert [guard.judge(skill / name, within=skill).kind for name in ("key.pem", "more.md")] == ["secret", "excluded"]


def test_a_glob_from_the_top_of_the_workspace_does_not_deny_the_machines_folder(workspace, tmp_path, write):
    guard = Guard([workspace], tmp_path / "home", [f"/{workspace.parts[1]}"])
    assert guard.judge(write(workspace / workspace.parts[1] / "a", "")).kind == "excluded"
    assert guard.judge(workspace / "a.py") is None


def test_what_a_sandbox_hides_outside_the_workspace(workspace, tmp_path, write, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: tmp_path / "me")
    monkeypatch.setenv("HOME", str(tmp_path / "me"))
    for name in (".ssh/id_rsa", ".netrc", ".config/gh/hosts.yml", "tax/2026.pdf", "pillion/state.db", ".gitconfig"):
        write(tmp_path / "me" / name, "")
    hidden = Guard([workspace], tmp_path / "me/pillion", ["~/tax/**"]).hidden_elsewhere()
    assert hidden == [tmp_path / "me" / name for name in (".config/gh", ".netrc", ".ssh", "pillion", "tax")]
