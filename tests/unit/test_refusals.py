"""No status says that a model lacks tools or images, so it is known by each server's wording."""

import json

import pytest

from pillion.core.errors import ImageRejected, Unsupported
from pillion.providers.config import Provider, ProviderTable
from pillion.providers.failures import status_failure

PROVIDER = Provider("p", "openai", "http://127.0.0.1/v1", "m", ProviderTable())
REFUSALS = [
    (400, "registry.ollama.ai/library/gemma3:latest does not support tools", "tools"),
    (400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set', "tools"),
    (500, "tools param requires --jinja flag", "tools"),
    (404, "No endpoints found that support tool use.", "tools"),
    (400, "`tool calling` is not supported with this model", "tools"),
    (400, "Unrecognized request argument supplied: tools", "tools"),
    (400, "Invalid content type. image_url is only supported by certain models.", "images"),
    (400, "messages[1].content must be a string", "images"),
    (400, "messages[1]: unknown variant `image_url`, expected `text` at line 1", "images"),
    (500, "image input is not supported - hint: if this is unexpected, you may need to provide the mmproj", "images"),
    (404, "No endpoints found that support image input", "images"),
    (400, "Model does not support images. Please use a model that does.", "images"),
    (400, "该模型不支持图片输入", "images"),
    (400, "You uploaded an unsupported image. Please make sure your image is valid.", "one image"),
    (400, "messages.0.content.1.image.source.base64: image exceeds 5 MB maximum", "one image"),
    (400, "This model does not support image format webp", "one image"),
    (400, "Invalid schema for function 'f': 'oneOf' is not supported in tools", None),
    (400, "This model does not support tool_choice", None),
    (400, "Function tools are not supported here. Use /v1/responses.", None),
    (400, "The provisioned deployment is being revised", None),
    (429, "Rate limit reached for images per minute on your provisioned plan", None),
    (403, "Your plan does not support images", None),
    (503, "The image service is unavailable", None),
]


@pytest.mark.parametrize(("status", "message", "expected"), REFUSALS)
def test_what_a_refusal_is_about(status, message, expected):
    failure = status_failure(PROVIDER, status, json.dumps({"error": {"message": message}}).encode())
    about = {Unsupported: failure.data.get("ability"), ImageRejected: "one image"}.get(type(failure))
    assert about == expected


@pytest.mark.parametrize(
    ("name", "variable", "advice"),
    [("work", None, "pillion setup work"), ("work", "WORK_KEY", "in WORK_KEY"), ("env", None, "in PILLION_API_KEY")],
)
def test_a_refused_key_is_to_be_mended_where_that_provider_reads_it(name, variable, advice):
    provider = Provider(name, "openai", "http://127.0.0.1/v1", "m", ProviderTable(api_key_env=variable))
    assert advice in str(status_failure(provider, 401, b"{}"))
