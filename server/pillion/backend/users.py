"""Who may use the backend. A token is 256 random bits, so its plain SHA-256 is safe to store."""

import contextlib
import hmac
import os
import re
import secrets
import unicodedata
from typing import NamedTuple

from sqlalchemy import bindparam, exc, insert, select, update

from pillion.backend.schema import users
from pillion.backend.settings import DEFAULT_USER
from pillion.backend.store import BackendStore
from pillion.core.clock import timestamp
from pillion.core.errors import Conflict, InvalidInput, NotFound
from pillion.core.language import tr
from pillion.core.text import sha256
from pillion.providers.keys import check_key

_NAME = re.compile(r"\w[\w.@+-]{0,127}")
_BY_TOKEN = select(users.c.name).where(users.c.token_sha256 == bindparam("digest"))


class User(NamedTuple):
    name: str
    created_at: str
    revoked_at: str | None


def user_name(written: str) -> str:
    """Alice and alice are one person."""
    name = unicodedata.normalize("NFC", written.strip().lower())
    if not _NAME.fullmatch(name):
        raise InvalidInput(
            tr("A user's name starts with a letter or digit, and has up to 128 letters, digits and _ . @ + -.")
        )
    return name


def _new_token() -> str:
    return f"pillion_{secrets.token_hex(32)}"


class Users:
    def __init__(self, store: BackendStore) -> None:
        self._store = store
        fixed = check_key(os.environ.get("PILLION_BACKEND_TOKEN", ""))
        self._fixed_digest = sha256(fixed) if fixed else ""

    def identify(self, token: str) -> str | None:
        """Asks the database every time, so that a revocation counts at once on every replica."""
        digest = sha256(token)
        if hmac.compare_digest(digest, self._fixed_digest):
            return DEFAULT_USER
        with self._store.connection() as connection:
            name: str | None = connection.scalar(_BY_TOKEN, {"digest": digest})
        return name

    def add(self, name: str) -> str:
        token = _new_token()
        try:
            with self._store.connection() as connection:
                connection.execute(insert(users).values(name=name, token_sha256=sha256(token), created_at=timestamp()))
        except exc.IntegrityError:
            command = f"pillion backend add-user {name} --new-token"
            raise Conflict(
                tr(
                    "There is a user {name} already. To replace that person's token: {command}",
                    name=name,
                    command=command,
                )
            ) from None
        return token

    def replace_token(self, name: str) -> str:
        token = _new_token()
        self._change(name, token_sha256=sha256(token), revoked_at=None)
        return token

    def revoke(self, name: str) -> None:
        self._change(name, token_sha256=None, revoked_at=timestamp())

    def _change(self, name: str, **values: str | None) -> None:
        with self._store.connection() as connection:
            if not connection.execute(update(users).where(users.c.name == name).values(values)).rowcount:
                raise NotFound(tr("There is no user {name}.", name=name))

    def all(self) -> list[User]:
        query = select(users.c.name, users.c.created_at, users.c.revoked_at).order_by(users.c.name)
        with self._store.connection() as connection:
            return [User(*row) for row in connection.execute(query)]

    def first_token(self) -> str | None:
        """A new token if there has never been one. Revoking every user does not bring another."""
        with self._store.connection() as connection:
            has_users = connection.scalar(select(users.c.name).limit(1))
        if not (self._fixed_digest or has_users):
            # Another replica may be making it at this moment.
            with contextlib.suppress(Conflict):
                return self.add(DEFAULT_USER)
        return None
