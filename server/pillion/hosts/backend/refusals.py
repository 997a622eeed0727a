"""Reading a request within the limits, and saying no. A refusal never quotes the request."""

import asyncio
import logging
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import from_json
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse

from pillion.core.errors import PillionError, describe_invalid
from pillion.core.language import tr
from pillion.core.logs import log_crash
from pillion_protocol.base import Model

# A small value takes thirty times its size once parsed, so bytes alone do not bound the memory.
MAX_PUNCTUATION = 1_000_000
RETRY_AFTER_SECONDS = 2
_MAX_DESCRIBED_FAULTS = 1000
_STATUS_OF_KIND = {"invalid": 422, "conflict": 409, "modelNotAllowed": 403}
_HEADERS_OF_STATUS = {
    401: {"www-authenticate": "Bearer"},
    408: {"connection": "close"},
    429: {"retry-after": str(RETRY_AFTER_SECONDS)},
    503: {"retry-after": str(RETRY_AFTER_SECONDS)},
}
ModelT = TypeVar("ModelT", bound=Model)

log = logging.getLogger(__name__)


class Refusal(Exception):
    def __init__(self, status: int, kind: str, message: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.kind = kind
        self._headers = headers or _HEADERS_OF_STATUS.get(status)

    def response(self) -> JSONResponse:
        return JSONResponse({"error": {"kind": self.kind, "message": str(self)}}, self.status, self._headers)


def as_refusal(error: Exception) -> Refusal:
    """The cause of the backend's own trouble goes to its log, since it names paths and hosts."""
    if isinstance(error, Refusal):
        return error
    if isinstance(error, HTTPException):
        return Refusal(error.status_code, "notFound", error.detail, dict(error.headers or {}))
    if not isinstance(error, PillionError):
        log_crash("A request", error)
        return Refusal(500, "internal", tr("The backend failed; its log says where.", "后端出错，位置见其日志。"))
    if status := _STATUS_OF_KIND.get(error.kind):
        return Refusal(status, error.kind, str(error))
    log.error("%s", error)
    message = tr(
        "The backend cannot use its database, settings or policy. Its log says which.",
        "后端的数据库、设置或策略不可用，详见其日志。",
    )
    return Refusal(503, "unavailable", message)


def too_large(limit: int, english: str, chinese: str) -> Refusal:
    message = tr(f"The request has more than {limit:,} {english}.", f"请求超过 {limit:,} {chinese}。")
    return Refusal(413, "tooLarge", message)


async def _read_body(request: Request, limit: int, patience: float) -> bytearray:
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large(limit, "bytes", "字节")
    body, loop = bytearray(), asyncio.get_running_loop()
    try:
        async with asyncio.timeout(patience) as timeout:
            async for chunk in request.stream():
                body += chunk
                if len(body) > limit:
                    raise too_large(limit, "bytes", "字节")
                timeout.reschedule(loop.time() + patience)
    except (TimeoutError, ClientDisconnect):
        raise Refusal(408, "timeout", tr("The request's body stopped arriving.", "请求正文没有传完。")) from None
    return body


async def read_json(request: Request, limit: int, patience: float) -> Any:
    body = await _read_body(request, limit, patience)
    if len(body) > MAX_PUNCTUATION and sum(map(body.count, b",[{")) > MAX_PUNCTUATION:
        raise too_large(MAX_PUNCTUATION, "commas and opening brackets", "个逗号和左括号")
    try:
        return from_json(body.removeprefix(b"\xef\xbb\xbf"), allow_inf_nan=False, cache_strings="keys")
    except ValueError as error:
        message = tr(f"The body is not JSON in UTF-8: {error}.", f"正文不是 UTF-8 编码的 JSON：{error}。")
        raise Refusal(400, "invalid", message) from None


def validated(model: type[ModelT], value: object) -> ModelT:
    try:
        return model.model_validate(value)
    except ValidationError as error:
        count = error.error_count()
        faults = f"{count:,} faults" if count > _MAX_DESCRIBED_FAULTS else describe_invalid(error)
        raise Refusal(422, "invalid", tr(f"Invalid request. {faults}.", f"请求无效。{faults}。")) from None
