"""Reading a request within the limits, and saying no. A refusal never quotes the request."""

import asyncio
import logging
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import from_json
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse

from pillion.core.errors import HttpRefusal, PillionError, describe_invalid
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


def as_response(refusal: HttpRefusal) -> JSONResponse:
    body = {"error": {"kind": refusal.reason, "message": str(refusal)}}
    return JSONResponse(body, refusal.status, refusal.headers or _HEADERS_OF_STATUS.get(refusal.status))


def as_refusal(error: Exception) -> HttpRefusal:
    """The cause of the backend's own trouble goes to its log, since it names paths and hosts."""
    if isinstance(error, HttpRefusal):
        return error
    if isinstance(error, HTTPException):
        return HttpRefusal(error.status_code, "notFound", error.detail, dict(error.headers or {}))
    if not isinstance(error, PillionError):
        log_crash("A request", error)
        return HttpRefusal(500, "internal", tr("The backend failed; its log says where."))
    if status := _STATUS_OF_KIND.get(error.kind):
        return HttpRefusal(status, error.kind, str(error))
    log.error("%s", error)
    message = tr("The backend cannot use its database, settings or policy. Its log says which.")
    return HttpRefusal(503, "unavailable", message)


def too_large(limit: int, unit: str) -> HttpRefusal:
    message = tr("The request has more than {limit:,} {unit}.", limit=limit, unit=unit)
    return HttpRefusal(413, "tooLarge", message)


async def read_body(request: Request, limit: int, patience: float) -> bytearray:
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large(limit, tr("bytes"))
    body, loop = bytearray(), asyncio.get_running_loop()
    try:
        async with asyncio.timeout(patience) as timeout:
            async for chunk in request.stream():
                body += chunk
                if len(body) > limit:
                    raise too_large(limit, tr("bytes"))
                timeout.reschedule(loop.time() + patience)
    except (TimeoutError, ClientDisconnect):
        raise HttpRefusal(408, "timeout", tr("The request's body stopped arriving.")) from None
    return body


def parse_json(body: bytearray) -> Any:
    if len(body) > MAX_PUNCTUATION and sum(map(body.count, b",[{")) > MAX_PUNCTUATION:
        raise too_large(MAX_PUNCTUATION, tr("commas and opening brackets"))
    try:
        return from_json(body.removeprefix(b"\xef\xbb\xbf"), allow_inf_nan=False, cache_strings="keys")
    except ValueError as error:
        message = tr("The body is not JSON in UTF-8: {error}.", error=error)
        raise HttpRefusal(400, "invalid", message) from None


def validated(model: type[ModelT], value: object) -> ModelT:
    try:
        return model.model_validate(value)
    except ValidationError as error:
        count = error.error_count()
        faults = f"{count:,} faults" if count > _MAX_DESCRIBED_FAULTS else describe_invalid(error)
        raise HttpRefusal(422, "invalid", tr("Invalid request. {faults}.", faults=faults)) from None
