from tests.support.backend import Backend
from tests.support.chatting import PIXEL, READ, refusal, say, streamed, warnings
from tests.support.model import Reply, Vendor, sse
from tests.support.vendors import OpenAi


def test_an_openai_provider_is_refused_once_ever(start, model):
    sidecar = start(OpenAi(), "max_output_tokens = 500\n")
    model.script(refusal(401, "Wrong key"))
    sidecar.error("sendMessage", text="hi")
    sidecar = start(OpenAi())
    model.script(Reply("Looking.", calls=[READ], reasoning="PLAN"))
    assert say(sidecar, images=[PIXEL])["text"] == "Looking.\n\nGood answer."
    assert (model.last.body["store"], warnings(sidecar)) == (False, [])
    user, reasoning, message, call, output = model.last.messages
    assert user["content"][1]["image_url"] == f"data:image/png;base64,{PIXEL['data']}"
    assert (reasoning["encrypted_content"], reasoning["summary"][0]["text"]) == (OpenAi.seal, "PLAN")
    assert (message["phase"], call["call_id"], "4711" in output["output"]) == ("commentary", output["call_id"], True)
    say(sidecar, model="p/gpt-6-astra")
    assert len(model.refused) == 1


def test_reasoning_goes_back_through_a_backend(spawn, model, tmp_path):
    model.vendor = OpenAi()
    model.script(Reply(calls=[READ], reasoning="PLAN", input_tokens=50, cached_tokens=30))
    with Backend(tmp_path / "backend", model.environment()) as backend:
        sidecar = spawn(backend.environment())
        assert say(sidecar, effort="max")["usage"]["cachedTokens"] == 30
    assert streamed(sidecar, "reasoning").startswith("PLAN")
    assert (model.last.messages[1]["encrypted_content"], model.last.body["reasoning"]["effort"]) == (OpenAi.seal, "max")
    assert len(model.refused) == 1


def test_the_efforts_and_the_summaries_that_a_model_lacks_are_learnt(start, model):
    vendor = OpenAi(kind="responses", efforts=("low", "medium", "high", "xhigh"), is_verified=False)
    say(start(vendor), effort="max")
    assert (model.last.body["reasoning"], len(model.refused)) == ({"effort": "xhigh"}, 2)
    say(start(vendor), effort="none")
    assert (model.last.body["reasoning"], len(model.refused)) == ({"effort": "low"}, 2)


def test_a_model_that_does_not_reason_answers_whatever_the_effort(start, model):
    sidecar = start(OpenAi(kind="responses", model="alias", efforts=()))
    assert [say(sidecar, effort="high")["text"] for _ in range(2)] == ["Good answer."] * 2
    assert len(model.refused) == 2


def test_reasoning_sealed_with_another_key_is_left_out_from_then_on(start, model):
    sidecar = start(vendor := OpenAi(kind="responses"))
    say(sidecar)
    vendor.seal = "another"
    say(sidecar), say(sidecar)
    assert [item["encrypted_content"] for item in model.last.messages if "summary" in item] == ["another"]
    assert len(model.refused) == 1


def test_a_gateway_without_responses_is_not_held_to_it(start, model):
    sidecar = start(Vendor())
    advice = refusal(400, "Function tools are not supported. Use /v1/responses or set reasoning_effort to 'none'.")
    model.script(advice, refusal(404, "Not found"), advice)
    assert "reasoning_effort" in sidecar.error("sendMessage", text="hi").message
    say(sidecar)
    assert model.last.path == "/v1/chat/completions"


def test_each_way_that_a_response_ends(spawn, model):
    sidecar = spawn(model.environment("responses"))
    text = {"type": "response.output_text.delta", "delta": "Half"}
    model.script(Reply("Half", stop_reason="max_output_tokens"), Reply("", stop_reason="content_filter"))
    assert [say(sidecar)["stopReason"] for _ in range(2)] == ["length", "refusal"]
    failures = [
        {"type": "response.failed", "response": {"error": {"code": "server_error", "message": "BROKE"}}},
        {"type": "error", "code": None, "message": "BROKE"},
    ]
    for failure in failures:
        model.script(Reply(raw=sse(text, failure)))
        error = sidecar.error("sendMessage", text="hi")
        assert ("BROKE" in error.message, error.data["partialText"]) == (True, "Half")
    model.script(Reply("Half", ending="eof"))
    assert sidecar.error("sendMessage", text="hi").kind == "streamInterrupted"
    whole = {"type": "message", "content": [{"type": "output_text", "text": "Whole"}]}
    model.script(Reply(raw=sse({"type": "response.completed", "response": {"output": [whole, whole]}})))
    assert say(sidecar)["text"] == "Whole\n\nWhole"
