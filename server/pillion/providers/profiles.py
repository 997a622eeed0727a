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


class KnownModel:
    """One model at one provider. Its methods ask the database, so call them on a thread."""

    def __init__(self, home: Home, provider: Provider) -> None:
        self._home = home
        self.provider = provider
        # By the wall clock, since another process may have done it.
        self.asked_at = 0.0
        self.asking = asyncio.Lock()
        # What the database has not taken. A chat goes on without it.
        self._unsaved: Json | None = None
        self._loaded_tokens = 0
        # As it was last read.
        self.profile = self._profile({})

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
        # One's own server is asked by each process, so its time is not stored.
        self.asked_at = max(self.asked_at, stored.get("asked_at", 0))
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

    def take_answers(self, answers: Json) -> None:
        """What the server says of the model, as fields of the profile in JSON's types."""
        answers, stored = dict(answers), self._stored()
        self._loaded_tokens = answers.pop("loaded_tokens", 0)
        # A server that was restarted with a larger window must not be held to the old one.
        if answers and stored.get("answers") and stored["answers"] != answers:
            stored = {**stored, "lessons": {}}
        self.asked_at = time.time()
        stored = {**stored, "answers": answers} if answers or "answers" in stored else stored
        self._store(stored if is_self_hosted(self.provider) else {**stored, "asked_at": self.asked_at})

    def forget(self) -> None:
        self.asked_at = 0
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
