"""Scopes, history and templates."""

import pytest

from tests.support.rules import preview


@pytest.fixture
def scoped(sidecar):
    for scope in ("global", "database", "jvm", "jvmDiagnostic", "web"):
        sidecar.call("saveRules", scope=scope, content=f"Prompt of {scope}.")
    return sidecar


def test_a_turn_gets_the_scopes_that_it_names_and_that_its_files_imply(scoped, workspace, home, write):
    assert preview(scoped).sent("scope") == []
    assert preview(scoped, scopes=["jvmDiagnostic", "web"]).sent("scope") == ["jvm", "jvmDiagnostic", "web"]
    assert preview(scoped, workspace / "db/Q.SQL").sent("scope") == ["database"]
    assert preview(scoped, workspace.parent / "heap.hprof").sent("scope") == ["jvm", "jvmDiagnostic"]
    write(
        home / "config.toml",
        '[scopes.web]\nglobs = ["site/**/*.{css,js}"]\nincludes = ["jvm"]\n[scopes.database]\nglobs = []',
    )
    assert preview(scoped, workspace / "site/a/b.css", workspace / "q.sql").sent("scope") == ["jvm", "web"]
    assert preview(scoped, workspace / "b.css").reasons("scope")["web"] == "scopeInactive"


def test_each_scope_has_its_switch_and_the_personal_switch_takes_all(scoped):
    scoped.call("toggleRules", scope="jvm")
    assert preview(scoped, scopes=["jvmDiagnostic"]).sent("scope") == ["jvmDiagnostic"]
    scoped.call("toggleRules")
    shown = preview(scoped, scopes=["database"])
    assert ("Prompt of" in shown.system, set(shown.reasons("scope").values())) == (False, {"switchedOff"})


def test_each_scope_has_its_limit(scoped, home, write):
    write(home / "config.toml", "[scopes.web]\nmax_length = 5")
    assert scoped.error("saveRules", scope="web", content="123456").kind == "rulesTooLong"
    shown = preview(scoped, scopes=["web", "jvm"])
    assert (shown.reasons("scope")["web"], shown.sent("scope"), len(shown.warnings)) == ("tooLong", ["jvm"], 1)


def test_an_unknown_or_unsafe_scope(scoped, home):
    (warning,) = preview(scoped, scopes=["databse", "../personal-rules"]).warnings
    assert "databse" in warning
    for name in ("../x", "a.b", "NUL", "x" * 65):
        assert scoped.error("saveRules", scope=name, content="x").code == -32602


def test_a_broken_table_costs_its_own_scope_and_one_warning(scoped, workspace, home, model, write):
    for table in ("glob = ['*.css']", "globs = '*.css'", "max_length = -1", f"globs = ['{'{a,b}' * 30}']"):
        write(home / "config.toml", f"[scopes.web]\n{table}")
        scoped.notifications.clear()
        files = [{"uri": write(workspace / "q.sql", "select 1").as_uri()}]
        scoped.call("sendMessage", text="hi", scopes=["web"], files=files)
        assert [f"Prompt of {scope}." in model.last.system for scope in ("global", "database", "web")] == [
            True,
            True,
            False,
        ]
        (warning,) = scoped.events("warning")
        assert "scopes.web" in warning["message"]


def test_history_keeps_saves_and_hand_edits_and_restores_them(sidecar, home, write):
    first = sidecar.call("saveRules", scope="jvm", content="one\n")
    write(home / "prompts/jvm.md", "by hand\n")
    assert sidecar.error("saveRules", scope="jvm", content="x", expectedRevision=first["revision"]).kind == "conflict"
    sidecar.call("saveRules", scope="jvm", content="three\n")
    versions = sidecar.call("listRuleHistory", scope="jvm")["versions"]
    assert [version["length"] for version in versions] == [6, 8, 4]
    assert sidecar.call("diffRules", scope="jvm", revision=versions[1]["revision"])["diff"].endswith(
        "-by hand\n+three\n"
    )
    assert sidecar.error("restoreRules", revision=first["revision"]).kind == "notFound"
    sidecar.call("restoreRules", scope="jvm", revision=versions[1]["revision"])
    assert (home / "prompts/jvm.md").read_text() == "by hand\n"
    assert len(sidecar.call("listRuleHistory", scope="jvm")["versions"]) == 4


def test_of_two_windows_that_save_from_one_revision_one_is_refused(spawn):
    windows = [spawn(), spawn()]
    revision = windows[0].call("saveRules", content="start")["revision"]
    saves = [each.start("saveRules", content=f"by {n}", expectedRevision=revision) for n, each in enumerate(windows)]
    assert sorted("error" in save.result(60) for save in saves) == [False, True]


def test_templates_are_added_once_and_replace_nothing(spawn):
    sidecar = spawn(locale="zh-CN")
    templates = sidecar.call("listRuleTemplates")["templates"]
    assert [template["language"] for template in templates] == ["zh"] * 3 + ["en"] * 3
    sidecar.call("saveRules", content="Mine.")
    for template in (*templates, templates[0]):
        content = sidecar.call("applyRuleTemplate", id=template["id"])["content"]
    assert content == "\n".join(["Mine.\n", *(template["content"] for template in templates)])
    assert sidecar.error("applyRuleTemplate", id="../personal").kind == "notFound"
    sidecar.call("saveRules", content="x" * 3990)
    assert sidecar.error("applyRuleTemplate", id=templates[0]["id"]).kind == "rulesTooLong"
