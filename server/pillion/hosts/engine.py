"""One JSON-RPC connection on pygls's engine. LSP on stdio, ACP and the WebSocket all run on it."""

import asyncio
import contextlib
import contextvars
import itertools
import json
import linecache
import logging
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, Protocol, cast

import attrs
from cattrs import Converter
from lsprotocol.types import CANCEL_REQUEST, ErrorCodes, ResponseError
from pygls.exceptions import JsonRpcException, JsonRpcMethodNotFound
from pygls.protocol import JsonRPCProtocol

from pillion.core.errors import InvalidInput, PillionError, TooLarge
from pillion.core.logs import log_crash
from pillion_protocol.framing import BadFrame

if TYPE_CHECKING:
    from pygls.server import JsonRPCServer

Handler = Callable[[Any], Awaitable[Any]]
# LSP's RequestFailed: the request was valid, and it failed.
REQUEST_FAILED = -32803
# For requests that an editor answers by itself, and for those that wait for the person.
EDITOR_SECONDS, PERSON_SECONDS = 3, 15 * 60
# With a client that does not read, streams pause above the first backlog, and reading above the second.
PAUSE_STREAMS_BYTES, PAUSE_READING_BYTES = 1024 * 1024, 64 * 1024 * 1024

log = logging.getLogger(__name__)

# attrs has kept the source of every method that it wrote for lsprotocol's classes: 1 MiB.
linecache.clearcache()


class Transport(Protocol):
    def send(self, body: bytes) -> None:
        """Queue one message. Never blocks."""

    async def drain(self) -> None:
        """Wait while too much is queued."""


class Connection(JsonRPCProtocol):
    """Params and results are plain JSON values here. pygls keeps the books on requests, replies and cancels."""

    def __init__(self, transport: Transport, find_handler: Callable[[str], Handler | None]) -> None:
        super().__init__(cast("JsonRPCServer", self), Converter())
        self.transport = transport
        self._find_handler = find_handler
        self._handlers: set[asyncio.Task[Any]] = set()
        self._asked = itertools.count(1)

    def receive(self, frame: bytes | str | BadFrame) -> None:
        if isinstance(frame, BadFrame):
            code = ErrorCodes.InvalidRequest if frame.too_large else ErrorCodes.ParseError
            return self._refuse(
                frame.request_id, code, frame.cause, {"kind": TooLarge.kind} if frame.too_large else None
            )
        try:
            message = json.loads(frame, parse_constant=_not_json)
        except (ValueError, RecursionError) as error:
            cause = f"{error.msg} at character {error.pos}" if isinstance(error, json.JSONDecodeError) else "unreadable"
            return self._refuse(None, ErrorCodes.ParseError, f"The message is not valid JSON in UTF-8: {cause}.")
        if not isinstance(message, dict):
            cause = "A message must be one JSON object; batches are not supported."
            return self._refuse(None, ErrorCodes.InvalidRequest, cause)
        return contextvars.copy_context().run(self._dispatch, message)

    def _dispatch(self, message: dict[str, Any]) -> None:
        request_id, method, params = _as_id(message.get("id")), message.get("method"), message.get("params")
        if method is None and ("result" in message or "error" in message):
            if isinstance(request_id, str) and not isinstance(self._request_futures.get(request_id), asyncio.Task):
                self._handle_response(request_id, message.get("result"), _as_error(message.get("error")))
        elif message.get("jsonrpc") != self.VERSION or not isinstance(method, str):
            self._refuse(request_id, ErrorCodes.InvalidRequest, 'A request needs "jsonrpc": "2.0" and a "method".')
        elif request_id is not None:
            self._handle_request(request_id, method, params)
        elif "id" in message:
            self._refuse(None, ErrorCodes.InvalidRequest, 'An "id" must be an integer or a string.')
        elif method == CANCEL_REQUEST:
            self.cancel(params.get("id") if isinstance(params, dict) else None)
        else:
            self._handle_notification(method, params)

    def cancel(self, request_id: object) -> None:
        if (known := _as_id(request_id)) is not None:
            self._handle_cancel_notification(known)

    async def ask(self, method: str, params: object) -> Any:
        """A request to the client. An error reply raises JsonRpcException. Cancelling it tells the client."""
        request_id = f"pillion-{next(self._asked)}"
        try:
            return await asyncio.wrap_future(self.send_request(method, params, msg_id=request_id))
        except asyncio.CancelledError:
            self.withdraw(request_id)
            raise

    async def ask_within(self, method: str, params: object, seconds: float) -> dict[str, Any] | None:
        """None for an error reply, and for no reply in time."""
        with contextlib.suppress(JsonRpcException, TimeoutError):
            async with asyncio.timeout(seconds):
                answer = await self.ask(method, params)
                return answer if isinstance(answer, dict) else {}
        return None

    def withdraw(self, request_id: str) -> None:
        self.notify(CANCEL_REQUEST, {"id": request_id})

    async def finish(self, grace: float = 0) -> None:
        """Give the other running handlers `grace` seconds, then cancel them and wait until they have tidied up."""
        await asyncio.sleep(0)
        if grace and (running := self._others()):
            await asyncio.wait(running, timeout=grace)
        if running := self._others():
            for task in running:
                task.cancel()
            await asyncio.wait(running)
        # pygls replies from a callback, one step after the task.
        await asyncio.sleep(0)

    def _others(self) -> set[asyncio.Task[Any]]:
        return {task for task in self._handlers if task is not asyncio.current_task()}

    def _get_handler(self, feature_name: str) -> Handler:
        if (handler := self._find_handler(feature_name)) is None:
            raise JsonRpcMethodNotFound.of(feature_name[:200])

        async def guarded(params: Any) -> Any:
            task = cast(asyncio.Task[Any], asyncio.current_task())
            self._handlers.add(task)
            log.debug("Handling %s", feature_name)
            try:
                return await handler(params)
            except JsonRpcException:
                raise
            except Exception as error:
                raise _as_rpc_error(feature_name, error) from None
            finally:
                self._handlers.discard(task)

        return guarded

    def _refuse(self, request_id: int | str | None, code: int, cause: str, data: object = None) -> None:
        error = ResponseError(code=code, message=cause, data=data)
        self._send_data({"jsonrpc": self.VERSION, "id": request_id, "error": error})

    def _send_data(self, data: Any) -> None:
        """pygls's own logs each body, and writes on the event loop."""
        body = json.dumps(data, default=_fields, ensure_ascii=False, separators=(",", ":"))
        self.transport.send(body.encode(errors="replace"))

    def _report_server_error(self, error: Exception, source: object) -> None:
        """pygls calls this on its server. The client has had its reply, and a crash is logged already."""


def _fields(message: Any) -> dict[str, Any]:
    """pygls's envelopes are attrs classes. A null `result` must stay, and a null `data` or `params` must not."""
    fields = attrs.asdict(message, recurse=False)
    return {name: value for name, value in fields.items() if value is not None or name == "result"}


def _not_json(constant: str) -> None:
    raise json.JSONDecodeError(f"{constant} is no JSON value", "", 0)


def _as_id(value: object) -> int | str | None:
    return value if isinstance(value, int | str) and not isinstance(value, bool) else None


def _as_error(error: object) -> ResponseError | None:
    if error is None:
        return None
    fields = error if isinstance(error, dict) else {}
    code = fields.get("code")
    known = code if isinstance(code, int) and abs(code) < 2**31 else ErrorCodes.InternalError
    return ResponseError(code=known, message=str(fields.get("message", "")))


def _as_rpc_error(method: str, error: Exception) -> JsonRpcException:
    if isinstance(error, PillionError):
        log.info("%s failed: %s", method, error.kind)
        code = ErrorCodes.InvalidParams if isinstance(error, InvalidInput) else REQUEST_FAILED
        return JsonRpcException(str(error), code, {"kind": error.kind, **error.data})
    log_crash(method, error)
    message = f"Pillion failed with {type(error).__name__}. logs/pillion.log in its home says where."
    return JsonRpcException(message, ErrorCodes.InternalError, {"kind": PillionError.kind})
