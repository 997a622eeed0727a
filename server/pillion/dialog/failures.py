"""Turning a provider's faults into messages that say what to change."""

import contextlib
import json
import re
import ssl
import time
from typing import Any

from pillion.core.errors import ContextOverflow, ProviderError, StreamInterrupted
from pillion.core.language import tr
from pillion.core.text import encodable, one_line
from pillion.dialog.providers import Provider
from pillion_protocol.base import Json
from pillion_protocol.dialog import ErrorEvent

_PASSING_STATUSES = {408, 429, 500, 502, 503, 504, *range(520, 530)}
_OVERFLOW = re.compile(
    r"context[ _]?(length|size|window|overflow|limit)|(prompt|input) (is )?too long|range of input length"
    r"|(input|prompt) token count.{0,40}exceeds|maximum (prompt|model|allowed input) length|exceeded model token limit"
    r"|reduce the length of the messages|prompt exceeds max length|prompt ?超长|model max length exceeded"
    r"|input length \d+ exceeds|exceed max message tokens|(prompt|total)_tokens \(\d+\) must be less than",
    re.IGNORECASE,
)
_STATED_WINDOW = re.compile(
    r'(?:"n_ctx":\s*|maximum context length is |tokens > |context size \(|length should be \[1, '
    r"|context limit: \d+ \+ \d+ > |maximum model length of |tokens allowed \(|model token limit: |max length:"
    r"|max_seq_len \(|exceeds the maximum length |context length of only )(\d{3,8})"
)


class PassingFault(ProviderError):
    """Worth another try while nothing has been streamed."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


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
    return one_line(message.replace(provider.api_key, "[key]") if provider.api_key else message, 1000)


def _overflow(message: str, body: str) -> ContextOverflow | None:
    # `body` may spell Chinese in escapes.
    if not _OVERFLOW.search(f"{message} {body}"):
        return None
    stated = _STATED_WINDOW.search(body)
    return ContextOverflow(message, contextTokens=stated and int(stated[1]))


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
    message = tr(f"{provider.host} reported an error: {said}", f"{provider.host} 返回错误：{said}")
    return _overflow(message, body) or ProviderError(message)


def relayed_failure(event: ErrorEvent) -> ProviderError:
    if event.kind == ContextOverflow.kind:
        return _overflow(event.message, event.message) or ContextOverflow(event.message)
    return (StreamInterrupted if event.kind == StreamInterrupted.kind else ProviderError)(event.message)


def _advice(provider: Provider, status: int) -> str:
    if status == 401 or (status == 403 and provider.kind != "backend"):
        return tr(
            "Check the API key or token: run `pillion setup`, or set PILLION_API_KEY.",
            "请检查 API 密钥或令牌：运行 `pillion setup`，或设置 PILLION_API_KEY。",
        )
    if status in (404, 405) or 300 <= status < 400:
        return tr(
            "Check the base URL (base_url or PILLION_BASE_URL; it usually ends in /v1) and the model's name.",
            "请检查地址（base_url 或 PILLION_BASE_URL，通常以 /v1 结尾）和模型名称。",
        )
    if status == 402:
        return tr("Check the account's balance.", "请检查账户余额。")
    if status == 400 and not provider.model and provider.kind != "backend":
        return tr("No model is named: set `model` or PILLION_MODEL.", "尚未指定模型：请设置 `model` 或 PILLION_MODEL。")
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
    opening = tr(f"{provider.host} answered HTTP {status}", f"{provider.host} 返回 HTTP {status}")
    message = f"{opening}{': ' if said else ''}{said}{tr('. ', '。')}{_advice(provider, status)}".strip()
    if status not in (401, 403, 429) and (overflow := _overflow(message, body)):
        return overflow
    # A summary also cures a request of too many bytes or messages.
    if status == 413:
        return ContextOverflow(message)
    if status in _PASSING_STATUSES and "insufficient_quota" not in body:
        return PassingFault(message, _seconds_to_wait(retry_after))
    return ProviderError(message, status=status)


def unreachable(provider: Provider, error: Exception) -> ProviderError:
    cause: BaseException = error
    while deeper := cause.__cause__ or cause.__context__:
        cause = deeper
    if isinstance(cause, ssl.SSLCertVerificationError):
        return ProviderError(
            tr(
                f"The certificate of {provider.host} is not trusted ({cause.verify_message}). "
                "If your organisation issued it, set SSL_CERT_FILE to a PEM file with its root certificate.",
                f"{provider.host} 的证书不受信任（{cause.verify_message}）。"
                "如果证书由你的组织签发，请将 SSL_CERT_FILE 设为含有其根证书的 PEM 文件。",
            )
        )
    refused = isinstance(cause, ConnectionRefusedError)
    detail = "connection refused" if refused else getattr(cause, "strerror", None) or type(error).__name__
    return ProviderError(
        tr(
            f"Cannot connect to {provider.host} ({detail}). "
            "Check that the server is running, the base URL (base_url or PILLION_BASE_URL) and any proxy.",
            f"无法连接 {provider.host}（{detail}）。请检查服务是否在运行、地址（base_url 或 PILLION_BASE_URL）和代理。",
        )
    )


def stalled(provider: Provider) -> str:
    seconds = f"{provider.options.timeout_seconds:g}"
    return tr(
        f"{provider.host} sent nothing for {seconds} s. Check the server, or raise the provider's timeout_seconds.",
        f"{provider.host} 已有 {seconds} 秒没有响应。请检查服务，或调大该服务商的 timeout_seconds。",
    )


def cut_off(provider: Provider) -> str:
    return tr(
        f"The connection to {provider.host} ended before the reply was complete.",
        f"与 {provider.host} 的连接在回复完成前中断。",
    )


def not_a_stream(provider: Provider, start: bytes) -> ProviderError:
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(body := json.loads(start), dict) and is_failure(body):
            return reported_failure(provider, start)
    what = "HTML" if start.lstrip().startswith(b"<") else tr("something else", "其他内容")
    opening = tr(
        f"{provider.host} answered with {what} instead of an event stream.",
        f"{provider.host} 返回的是 {what}，而不是事件流。",
    )
    return ProviderError(f"{opening} {_advice(provider, 404)}")
