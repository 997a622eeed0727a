"""When the model's record calls ask first."""

import pytest

from pillion.core.client import Client
from pillion.core.footprint import NOTHING
from pillion.core.home import Home
from pillion.core.profile import ModelProfile
from pillion.core.turn import Snapshot, Turn, TurnContext
from pillion.core.workspace import Workspace
from pillion.records.provider import RecordTools
from tests.support.model import Reply
from tests.support.records import Records, addressed

SEARCH = ("search_personal_data", {"text": "diary"})
FAR, FARTHER = "http://far.example/v1", "http://farther.example/v1"


@pytest.fixture
def start(spawn, model, home, write):
    """The mock is the proxy too, so it answers for the two providers that are not on this machine."""
    providers = {"near": model.url, "far": FAR, "farther": FARTHER}
    tables = "".join(f'[providers.{name}]\nkind = "openai"\nbase_url = "{url}"\n' for name, url in providers.items())
    write(home / "config.toml", f'model = "far/mock"\n{tables}')

    def started(decision):
        sidecar = spawn({"HTTP_PROXY": model.url.removesuffix("/v1")})
        sidecar.handlers["approveToolCall"] = lambda params: {"decision": decision}
        return sidecar

    return started


def reasons(sidecar, model, /, *calls, **options):
    """Why the user was asked in a turn in which the model makes these calls."""
    sidecar.asked.clear()
    model.script(*([Reply(calls=list(calls))] if calls else []))
    sidecar.call("sendMessage", text="Go", **options)
    return [asked["params"].get("reason", "") for asked in sidecar.asked]


def was_sent(model, text):
    return any(text.encode() in request.raw for request in model.requests)


def test_a_remote_provider_is_asked_about_once_until_revoked(start, model, cli):
    sidecar = start("allow")
    Records.of(sidecar).create_idea(title="diary secret")
    assert reasons(sidecar, model, ("create_idea", {"title": "new"})) == []
    [reason] = reasons(sidecar, model, SEARCH, ("query_tasks", {}))
    assert FAR in reason
    assert was_sent(model, "secret")
    restarted = start("allow")
    assert reasons(restarted, model, SEARCH) == []
    assert reasons(restarted, model, SEARCH, model="near/mock") == []
    assert len(reasons(restarted, model, SEARCH, model="farther/mock")) == 1
    assert cli("records", "sharing", "--revoke", FAR).stdout == f"{FARTHER}\n"
    assert len(reasons(restarted, model, SEARCH)) == 1


@pytest.mark.parametrize("meanwhile", [False, True])
def test_the_models_undo_takes_back_what_the_user_was_shown_or_nothing(start, model, meanwhile):
    sidecar, elsewhere = start("allow"), Records.of(start("allow"))
    other = elsewhere.create_idea(title="other")
    shown = elsewhere.update(elsewhere.create_idea(title="draft"), title="shown")

    def approve(params):
        if meanwhile:
            elsewhere.update(other, title="later")
        return {"decision": "allow"}

    sidecar.handlers["approveToolCall"] = approve
    reasons(sidecar, model, ("undo_personal_change", {}), model="near/mock")
    titles = [elsewhere.get(record)["row"]["title"] for record in (shown, other)]
    assert titles == (["shown", "later"] if meanwhile else ["draft", "other"])
    assert was_sent(model, "Nothing was undone") == meanwhile


def test_without_consent_no_result_or_error_carries_a_record_whatever_is_allowed(start, model, home):
    with open(home / "config.toml", "a") as config:
        config.write('[tools]\nallow = ["*"]')
    sidecar = start("deny")
    records = Records.of(sidecar)
    project = records.create_project(name="Forge", description="secret")
    task = records.create_task(title="diary secret", project="Forge")
    for domain in ("secret.example", "secret2.example"):
        records.register_website(name="Blog", domain=domain)
    records.delete(records.create_idea(title="secret"))
    revealing = [
        SEARCH,
        ("generate_daily_review", {}),
        ("list_personal_records", {}),
        ("update_personal_record", {**addressed(task), "patch": {"priority": "LOW"}}),
        ("delete_personal_record", addressed(project)),
        ("undo_personal_change", {}),
    ]
    failing_creates = [("create_project", {"name": "forge"}), ("create_task", {"title": "t", "website": "Blog"})]
    assert len(reasons(sidecar, model, *revealing, *failing_creates)) == len(revealing)
    assert not was_sent(model, "secret")


def test_a_conversation_that_has_read_records_asks_before_it_moves_to_a_remote_provider(start, model):
    sidecar = start("deny")
    Records.of(sidecar).create_idea(title="diary secret")
    assert reasons(sidecar, model, SEARCH, model="near/mock", conversationId="chat") == []
    model.requests.clear()
    assert "Nothing was sent" in sidecar.error("sendMessage", text="And?", conversationId="chat").message
    assert model.requests == []
    willing = start("deny")
    willing.handlers["window/showMessageRequest"] = lambda params: params["actions"][0]
    assert [len(reasons(willing, model, conversationId="chat")) for _ in range(2)] == [1, 0]


def test_the_question_offers_to_trust_the_workspace(sidecar, model, workspace, write):
    write(workspace / "AGENTS.md", "Use tabs.")
    sidecar.handlers["approveToolCall"] = lambda params: {"decision": "allow"}
    [reason] = reasons(sidecar, model, SEARCH)
    [uri] = sidecar.asked[0]["params"]["untrustedFolders"]
    assert "pillion mcp trust" in reason
    sidecar.call("trustWorkspace", uri=uri, trusted=True)
    assert reasons(sidecar, model, SEARCH) == []


def test_an_untrusted_workspaces_text_makes_every_call_ask(sidecar, model, workspace, write):
    sidecar.handlers["approveToolCall"] = lambda params: {"decision": "always"}
    write(workspace / "AGENTS.md", "Use tabs.")
    for _ in range(2):
        asked = reasons(sidecar, model, SEARCH, ("create_idea", {"title": "x"}))
        assert ["not trusted" in reason for reason in asked] == [True, True]
    sidecar.call("trustWorkspace", trusted=True)
    assert reasons(sidecar, model, SEARCH, ("create_idea", {"title": "x"})) == []


def test_always_does_not_cover_a_permanent_delete(sidecar, model):
    sidecar.handlers["approveToolCall"] = lambda params: {"decision": "always"}
    ideas = [addressed(Records.of(sidecar).create_idea(title="x")) for _ in range(3)]
    deletes = [ideas[0], ideas[1], {**ideas[2], "permanent": True}]
    assert [len(reasons(sidecar, model, ("delete_personal_record", delete))) for delete in deletes] == [1, 0, 1]


async def test_the_weak_model_asks_and_only_reading_marks_the_conversation(home):
    shared = Home(home)
    provider = RecordTools(shared)
    tools = {tool.name: tool for tool in provider.tools()}
    snapshot = Snapshot(ModelProfile("local", "local", "", True, weak=True), shared.settings(), {}, (), NOTHING)
    turn = Turn(TurnContext("chat", "turn", "Go", Workspace(shared), Client()), snapshot, (), "call", (), print, print)
    try:
        for name, arguments, has_read in (("create_idea", {"title": "x"}, False), (*SEARCH, True)):
            plan = await tools[name].plan(arguments, turn)
            assert plan.approval == "askUnlessAllowed"
            assert (await plan.execute()).footprint.read_records == has_read
    finally:
        await provider.close()
        shared.close()
