"""Says in a few words why a connection or a request failed."""

from urllib.parse import urlsplit

import httpx2
from mcp.client.oauth import AuthorizationRequiredError, OAuthError
from mcp.shared.exceptions import ConnectionClosedError, MCPError, RequestTimeoutError, SessionNotFoundError
from pydantic import ValidationError

from pillion.core.errors import PillionError, SessionLost, SignInNeeded, describe_invalid
from pillion.core.language import tr
from pillion.core.text import one_line
from pillion.tools.mcp.transports import Wire


class Explainer:
    def __init__(self, wire: Wire) -> None:
        self.wire = wire
        self._launch, self._entry = wire.launch, wire.launch.entry

    def silence(self, seconds: float) -> PillionError:
        return self._failure(tr("timed out: it gave no answer within {seconds:g} s", seconds=seconds), timedOut=True)

    def _failure(self, cause: str, **data: object) -> PillionError:
        output = self.wire.stderr.describe() if self.wire.stderr else ""
        return PillionError(self._launch.masked(f"{cause} ({output})" if output else cause), **data)

    async def explain(self, caught: Exception) -> PillionError:
        error, wire, name = root_of(caught), self.wire, self._launch.name
        host = urlsplit(self._entry.url or "").netloc.rpartition("@")[2]
        words = one_line(self._launch.masked(str(error)), 2000) or type(error).__name__
        if isinstance(error, PillionError):
            return error
        if wire.overflow:
            return wire.overflow
        if isinstance(error, TimeoutError | RequestTimeoutError):
            return self.silence(self._entry.timeout_seconds)
        if isinstance(error, httpx2.TransportError):
            return PillionError(tr("the connection to {host} failed: {words}", host=host, words=words))
        if isinstance(error, OAuthError) and not isinstance(error, AuthorizationRequiredError):
            return SignInNeeded(tr("signing in failed: {words}", words=words))
        if wire.refusal == 401 and "authorization" in map(str.lower, self._entry.headers):
            return PillionError(tr("it refused the Authorization header (HTTP 401)"))
        if wire.refusal == 401 or isinstance(error, AuthorizationRequiredError):
            advice = f"pillion mcp login {name}"
            return SignInNeeded(tr("it wants a sign-in (HTTP 401). Run `{advice}`", advice=advice))
        if isinstance(error, SessionNotFoundError):
            return SessionLost(tr("it has lost the session"))
        if wire.refusal:
            # Many servers answer an unknown session with 400, where the protocol says 404.
            kind = SessionLost if wire.refusal == 400 and type(error) is MCPError else PillionError
            detail = f": {words}" if isinstance(error, MCPError) else ""
            return kind(tr("{host} answered HTTP {refusal}", host=host, refusal=wire.refusal) + detail)
        if isinstance(error, ConnectionError | ConnectionClosedError):
            if not wire.stderr:
                return PillionError(tr("{host} closed the connection", host=host))
            await wire.stderr.finish()
            return self._failure(tr("the process exited"))
        if isinstance(error, ValidationError):
            words = describe_invalid(error)
            return PillionError(tr("its answer is not valid MCP: {words}", words=words))
        return PillionError(words)


def root_of(error: BaseException) -> BaseException:
    return root_of(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
