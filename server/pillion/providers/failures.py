"""Turning a provider's faults into messages that say what to change."""

import contextlib
import json
import re
import ssl
import time
from typing import Any

from pillion.core.errors import (
    ContextOverflow,
    ImageRejected,
    ProviderError,
    RetryableError,
    StreamInterrupted,
    Unsupported,
)
from pillion.core.language import tr
from pillion.core.text import encodable, one_line
from pillion.providers.config import ENVIRONMENT, Provider
from pillion.providers.keys import GENERAL_VARIABLE
from pillion.providers.silence import keep_alive_seconds, silence_seconds
from pillion_protocol.base import Json
from pillion_protocol.dialog import ErrorEvent

_PASSING_STATUSES = {408, 429, 500, 502, 503, 504, *range(520, 530)}
# A server that finds fault with a request's content answers with one of these. llama.cpp and Ollama also use 500.
CONTENT_STATUSES = (400, 404, 415, 422, 500, 501)
NO_IMAGES, IMAGE_REJECTED = "noImages", "imageRejected"
_ABOUT_IMAGES = re.compile(r"\bimage|图[片像]", re.IGNORECASE)
_LACKS = {
    "tools": re.compile(
        r"(not|n't) support (tools?|function)\b(?!.?choice)|enable-auto-tool-choice|tools param requires"
        r"|no endpoints found that support tool use|(argument supplied|unsupported param(eter)?): .?tools\W*$"
        r"|(\btools|tool[ _](use|calling)|function[ _]call(ing|s)?)\W{0,2} (is |are )?not (supported|enabled)"
        r"|不支持\s?(工具|函数|function)",
        re.IGNORECASE,
    ),
    "images": re.compile(
        r"(not|n't) (support|accept|take) (images?|vision|multi-?modal)\b(?! (format|type|size|larger|of|with|url))"
        r"|(images|image[ _](inputs?|content|url)|vision|multi-?modal( inputs?)?)"
        r"\W{0,2} (is |are )?not (supported|enabled)"
        r"|image_url is only supported|unknown variant .image|support image input|required for image input"
        r"|not a (multi-?modal|vision|vlm)|at most 0 image|不支持\s?(图[片像](?!格式)|多模态|视觉)"
        # Only an image makes a message's content a list.
        r"|\.content.? must be a string(?!,? or)|content: invalid type: sequence, expected a string",
        re.IGNORECASE,
    ),
}
_OVERFLOW = re.compile(
    r"context[ _]?(length|size|window|overflow|limit)|(prompt|input) (is )?too long|range of input length"
    r"|(input|prompt) token count.{0,40}exceeds|maximum (prompt|model|allowed input) length|exceeded model token limit"
    r"|reduce the length of the messages|prompt exceeds max length|prompt ?超长|model max length exceeded"
    r"|input length \d+ exceeds|exceed max message tokens|(prompt|total)_tokens \(\d+\) must be less than"
    r"|input tokens exceed the configured limit",
    re.IGNORECASE,
)
_STATED_WINDOW = re.compile(
    r'(?:"n_ctx":\s*|maximum context length is |tokens > |context size \(|length should be \[1, '
    r"|context limit: \d+ \+ \d+ > |maximum model length of |tokens allowed \(|model token limit: |max length:"
    r"|max_seq_len \(|exceeds the maximum length |context length of only |configured limit of )(\d{3,8})"
)


def _server_message(provider: Provider, body: str) -> str:
    value: Any = body
    try:
        value = json.loads(body)
    except (ValueError, RecursionError):
        if body.lstrip().startswith("<"):
            return ""
    while isinstance(value, dict | list) and value:
        keys = ("error", "message", "detail", "msg", "base_resp", "status_msg", "code", "type")
        value = value[0] if isinstance(value, list) else next((value[key] for key in keys if value.get(key)), "")
    message = encodable(str(value or ""))
    return one_line(provider.redact(message), 1000)


def _overflow(message: str, body: str) -> ContextOverflow | None:
    # `body` may spell Chinese in escapes.
    if not _OVERFLOW.search(f"{message} {body}"):
        return None
    stated = _STATED_WINDOW.search(body)
    return ContextOverflow(message, contextTokens=stated and int(stated[1]))


def _lack(message: str, said: str) -> Unsupported | None:
    # A model that takes tools on another API does not lack them.
    if "v1/responses" in said:
        return None
    return next((Unsupported(message, ability=name) for name, words in _LACKS.items() if words.search(said)), None)


def is_failure(event: Json) -> bool:
    """For an object that holds no part of a reply. Not every server puts its error under `error`."""
    status = event.get("base_resp")
    code = status.get("status_code") if isinstance(status, dict) else event.get("code")
    named = event.get("error") or "error" in (event.get("type"), event.get("object"))
    return bool(named) or code not in (None, "", 0, "0", 200, "200")


def reported_failure(provider: Provider, data: bytes) -> ProviderError:
    """An error that came inside a 200 reply."""
    body = data.decode(errors="replace")
    said = _server_message(provider, body)
    message = tr("{host} reported an error: {said}", host=provider.host, said=said)
    return _overflow(message, body) or _lack(message, said) or ProviderError(message)


def relayed_failure(event: ErrorEvent) -> ProviderError:
    if event.kind == ContextOverflow.kind:
        return _overflow(event.message, event.message) or ContextOverflow(event.message)
    if event.kind == NO_IMAGES:
        return Unsupported(event.message, ability="images")
    kinds = {StreamInterrupted.kind: StreamInterrupted, IMAGE_REJECTED: ImageRejected}
    return kinds.get(event.kind, ProviderError)(event.message)


def _advice(provider: Provider, status: int) -> str:
    if status == 401 or (status == 403 and provider.kind != "backend"):
        if variable := GENERAL_VARIABLE if provider.name == ENVIRONMENT else provider.options.api_key_env:
            return tr("Check the API key or token in {variable}.", variable=variable)
        return tr("Check the API key or token: `pillion setup {name} --key-stdin` stores one.", name=provider.name)
    if status in (404, 405) or 300 <= status < 400:
        return tr("Check the base URL (base_url or PILLION_BASE_URL; it usually ends in /v1) and the model's name.")
    if status == 402:
        return tr("Check the account's balance.")
    if status == 400 and not provider.model and provider.kind != "backend":
        return tr("No model is named: set `model` or PILLION_MODEL.")
    return ""


def _seconds_to_wait(header: str | None) -> float | None:
    """Retry-After holds seconds or an HTTP date."""
    if not header:
        return None
    if re.fullmatch(r"\d{1,9}(\.\d+)?", header.strip()):
        return float(header)
    from email.utils import parsedate_to_datetime

    try:
        return max(0.0, parsedate_to_datetime(header).timestamp() - time.time())
    except ValueError:
        return None


def status_failure(provider: Provider, status: int, data: bytes, retry_after: str | None = None) -> ProviderError:
    body = data.decode(errors="replace")
    said = _server_message(provider, body).rstrip(".。")
    opening = tr("{host} answered HTTP {status}", host=provider.host, status=status)
    message = f"{opening}{': ' if said else ''}{said}{tr('. ')}{_advice(provider, status)}".strip()
    if status not in (401, 403, 429) and (overflow := _overflow(message, body)):
        return overflow
    if status in CONTENT_STATUSES and (lack := _lack(message, said)):
        return lack
    if status in (400, 413, 415, 422) and _ABOUT_IMAGES.search(said):
        return ImageRejected(message, status=status)
    # A summary also cures a request of too many bytes or messages.
    if status == 413:
        return ContextOverflow(message)
    if status in _PASSING_STATUSES and "insufficient_quota" not in body:
        return RetryableError(message, _seconds_to_wait(retry_after))
    return ProviderError(message, status=status)


def unreachable(provider: Provider, error: Exception) -> ProviderError:
    cause: BaseException = error
    while deeper := cause.__cause__ or cause.__context__:
        cause = deeper
    if isinstance(cause, ssl.SSLCertVerificationError):
        return ProviderError(
            tr(
                "The certificate of {host} is not trusted ({verify_message}). If your organisation issued "
                "it, set SSL_CERT_FILE to a PEM file with its root certificate.",
                host=provider.host,
                verify_message=cause.verify_message,
            )
        )
    refused = isinstance(cause, ConnectionRefusedError)
    detail = "connection refused" if refused else getattr(cause, "strerror", None) or type(error).__name__
    return ProviderError(
        tr(
            "Cannot connect to {host} ({detail}). Check that the server is running, the base URL (base_url "
            "or PILLION_BASE_URL) and any proxy.",
            host=provider.host,
            detail=detail,
        )
    )


def stalled(provider: Provider) -> str:
    seconds = f"{silence_seconds(provider):g}"
    return tr(
        "{host} sent nothing for {seconds} s. Check the server, or raise the provider's timeout_seconds.",
        host=provider.host,
        seconds=seconds,
    )


def only_keep_alives(provider: Provider) -> str:
    return tr(
        "{host} kept the connection open for {seconds} s without a reply. Try again, or raise the provider's "
        "timeout_seconds.",
        host=provider.host,
        seconds=f"{keep_alive_seconds(provider):g}",
    )


def cut_off(provider: Provider) -> str:
    return tr("The connection to {host} ended before the reply was complete.", host=provider.host)


def not_a_stream(provider: Provider, start: bytes) -> ProviderError:
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(body := json.loads(start), dict) and is_failure(body):
            return reported_failure(provider, start)
    what = "HTML" if start.lstrip().startswith(b"<") else tr("something else")
    opening = tr("{host} answered with {what} instead of an event stream.", host=provider.host, what=what)
    return ProviderError(f"{opening} {_advice(provider, 404)}")
