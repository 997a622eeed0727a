"""The `[backend]` table of config.toml."""

from typing import Annotated

from pydantic import Field

from pillion.core.home import Home
from pillion.core.settings import Table

# The user of PILLION_BACKEND_TOKEN, and of the token that a first start makes.
DEFAULT_USER = "default"

Positive = Annotated[int, Field(gt=0)]
# A whole team may share the default user's token.
_STREAMS_OF_A_PERSON, _STREAMS_OF_A_TEAM = 100, 1000


class BackendTable(Table):
    # Allowed beside the default model, each as `provider/model` or a model of the default provider.
    models: tuple[str, ...] = ()
    max_body_bytes: Positive = 32 * 1024 * 1024
    max_messages: Positive = 10_000
    # Left out, it depends on the user: see `streams_allowed`.
    max_streams_per_user: Positive | None = None
    max_streams: Positive = 2000
    # How long a client may neither send its request nor read its reply.
    client_timeout_seconds: Annotated[float, Field(gt=0, le=86_400)] = 60
    drain_seconds: Annotated[float, Field(ge=0)] = 60
    # 0 keeps the trail for ever.
    audit_retention_days: Annotated[float, Field(ge=0, le=36_500)] = 90

    def streams_allowed(self, user: str) -> int:
        return self.max_streams_per_user or (_STREAMS_OF_A_TEAM if user == DEFAULT_USER else _STREAMS_OF_A_PERSON)


def backend_settings(home: Home) -> BackendTable:
    return home.settings().table(BackendTable, "backend")
