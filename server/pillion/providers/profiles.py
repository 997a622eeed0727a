"""Each model's profile. The settings win over the server's answers, and those over what its name suggests.

What a refusal has shown comes last of all, for a week or until the server describes the model differently.
"""

import asyncio
import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from pillion.core.errors import PillionError
from pillion.core.home import Home
from pillion.core.profile import ModelProfile
from pillion.providers.config import Provider
from pillion.providers.families import assumed_facts, wants_responses
from pillion.providers.silence import is_self_hosted
from pillion_protocol.base import Json

AroundRequest = Callable[[Json], contextlib.AbstractAsyncContextManager[None]]
_TOPIC, _RESPONSES_TOPIC = "model profile", "serves responses"
_LESSON_SECONDS = 7 * 24 * 3600
# Until a server is asked again. One's own may be restarted with other options, and costs nothing to ask.
_OWN_SERVER_SECONDS, _VENDOR_SECONDS, _UNANSWERED_SECONDS = 60, 24 * 3600, 600


class KnownModel:
    """One model at one provider. Its methods ask the database, so call them on a thread."""

    def __init__(self, home: Home, provider: Provider) -> None:
        self._home = home
        self.provider = provider
        self._current_until = 0.0
        self.asking = asyncio.Lock()
        # What the database has not taken. A chat goes on without it.
        self._unsaved: Json | None = None
        self._loaded_tokens = 0
        # As it was last read.
        self.profile = self._profile({})

    @property
    def is_current(self) -> bool:
        """Whether the server's last answers still hold. This asks nothing."""
        return time.time() < self._current_until

    def _stored(self) -> Json:
        stored: Json = self._unsaved or self._home.preferences.get(_TOPIC, self.provider.origin, {})
        return stored

    def _store(self, stored: Json) -> None:
        if stored != self._stored():
            self._unsaved = stored
            with contextlib.suppress(PillionError):
                self._home.preferences.set(_TOPIC, self.provider.origin, stored)
                self._unsaved = None
        self.read()

    def read(self) -> ModelProfile:
        stored, provider = self._stored(), self.provider
        self._current_until = max(self._current_until, stored.get("current_until", 0))
        is_untried = provider.kind == "openai" and "api" not in stored and wants_responses(provider)
        if is_untried and self._home.preferences.get(_RESPONSES_TOPIC, provider.public_url):
            stored = {**stored, "api": "responses"}
        self.profile = self._profile(stored)
        return self.profile

    def _profile(self, stored: Json) -> ModelProfile:
        provider, now = self.provider, time.time()
        lessons = {name: value for name, (value, at) in stored.get("lessons", {}).items() if now - at < _LESSON_SECONDS}
        # A backend on loopback may well pass the request on to another machine.
        facts = {"on_this_machine": provider.on_loopback and provider.kind != "backend"}
        facts |= assumed_facts(provider) | stored.get("answers", {})
        stated = provider.options.context_tokens or facts.get("context_tokens")
        window = min(filter(None, [stated, lessons.get("context_tokens")]), default=None)
        known: Json = {**facts, **lessons, "context_tokens": window, "loaded_tokens": self._loaded_tokens}
        known["api"] = stored.get("api") or known.get("api")
        # A later version may have stored more.
        fields: Json = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in known.items()
            if name in ModelProfile.__dataclass_fields__
        }
        return ModelProfile(provider=provider.name, model_id=provider.model_id, address=provider.public_url, **fields)

    def learn(self, facts: Json) -> None:
        """`facts` are fields of the profile. The API to speak is never forgotten."""
        facts, stored = dict(facts), self._stored()
        self._loaded_tokens = facts.pop("loaded_tokens", self._loaded_tokens)
        if "api" in facts:
            stored = {**stored, "api": facts.pop("api")}
            with contextlib.suppress(PillionError):
                self._home.preferences.set(_RESPONSES_TOPIC, self.provider.public_url, stored["api"] == "responses")
        lessons = {name: [value, time.time()] for name, value in facts.items()}
        self._store({**stored, "lessons": stored.get("lessons", {}) | lessons})

    def take_answers(self, answers: Json, *, has_answered: bool) -> None:
        """What the server says of the model, as fields of the profile in JSON's types. Else what the table does."""
        answers, stored, is_own = dict(answers), self._stored(), is_self_hosted(self.provider)
        earlier = stored.get("answers", {})
        if not has_answered:
            self._current_until = 0 if is_own else time.time() + _UNANSWERED_SECONDS
            self._store({**stored, "answers": answers} if answers and not earlier else stored)
            return
        self._loaded_tokens = answers.pop("loaded_tokens", 0)
        self._current_until = time.time() + (_OWN_SERVER_SECONDS if is_own else _VENDOR_SECONDS)
        # A server that was restarted with a larger window must not be held to the old one.
        if answers != earlier:
            stored = {**stored, "answers": answers, "lessons": {} if earlier else stored.get("lessons", {})}
        # Each process asks one's own server for itself.
        self._store(stored if is_own else {**stored, "current_until": self._current_until})

    def forget(self) -> None:
        self._current_until = 0
        self._store({name: value for name, value in self._stored().items() if name == "api"})


@dataclass(frozen=True)
class ReadyProvider(Provider):
    """With its key, and with what is known of its model."""

    known: KnownModel = field(kw_only=True, repr=False, compare=False)
    # Entered with a request's body before it is sent, and left when its reply has ended.
    around_request: AroundRequest | None = field(default=None, kw_only=True, repr=False, compare=False)

    @classmethod
    def of(cls, provider: Provider, known: KnownModel, around_request: AroundRequest | None = None) -> "ReadyProvider":
        fields = {name: getattr(provider, name) for name in Provider.__dataclass_fields__}
        return cls(**fields, known=known, around_request=around_request)

    def speaking(self, profile: ModelProfile) -> "ReadyProvider":
        return replace(self, kind=profile.api) if profile.api and profile.api != self.kind else self
