"""What is wrong with this set-up, and how to mend it."""

import asyncio
import math
import os
from collections.abc import AsyncIterator

from pillion.app.config_check import check_settings
from pillion.app.session import Session
from pillion.core.errors import PillionError, ProviderError
from pillion.core.language import tr
from pillion.core.settings import TOP_LEVEL_KEYS
from pillion.providers.config import Provider
from pillion.providers.injection import load_policy
from pillion.providers.local import embedded, library
from pillion.providers.model_list import fetch_models
from pillion.records.file import recognise
from pillion.records.settings import read_options
from pillion_protocol.settings import Check


def _ok(name: str, message: str) -> Check:
    return Check(name=name, status="ok", message=message)


def _warning(name: str, message: str, remedy: str | None = None) -> Check:
    return Check(name=name, status="warning", message=message, remedy=remedy)


async def check_up(session: Session) -> list[Check]:
    checks: list[Check] = []
    for name, examine in _EXAMINATIONS.items():
        try:
            checks += [check async for check in examine(session)]
        except PillionError as error:
            # Pillion's errors say what to change. A broken config.toml fails several checks, and is told once.
            if all(check.message != str(error) for check in checks):
                checks.append(Check(name=name, status="error", message=str(error)))
    return checks


async def _home(session: Session) -> AsyncIterator[Check]:
    home = session.home
    if not os.access(home.path, os.W_OK) or not home.path.is_dir():
        yield Check(
            name="home",
            status="error",
            message=tr("{path} is not a folder that can be written.", path=home.path),
            remedy=tr("Mend its permissions, or set PILLION_HOME."),
        )
        return
    session.app.conversations.fingerprint()
    if (verdict := home.state.value("PRAGMA quick_check(1)")) == "ok":
        yield _ok("home", str(home.path))
    else:
        remedy = tr("Restore a backup, or move it away to start afresh.")
        yield Check(name="home", status="error", message=f"{home.state.path}: {verdict}", remedy=remedy)


async def _settings(session: Session) -> AsyncIterator[Check]:
    settings = session.home.settings()
    for key in TOP_LEVEL_KEYS:
        if key in settings.values or key == "records":
            check_settings(settings, key)
    load_policy(session.home.path)
    yield _ok("settings", str(settings.path) if settings.text else tr("all at their defaults"))


async def _rules(session: Session) -> AsyncIterator[Check]:
    personal = session.app.personal_rules
    for rules in map(personal.get, personal.scopes().names()):
        if rules.problem:
            remedy = tr("Run `pillion rules edit`.")
            yield Check(name="rules", status="error", message=rules.problem, remedy=remedy)
        elif rules.scope == "global" and not rules.enabled:
            remedy = tr("Run `pillion rules on`.")
            yield _warning("rules", tr("The personal rules are switched off."), remedy)
        elif rules.scope == "global":
            yield _ok("rules", f"{rules.path}, {rules.length} / {rules.max_length}")


async def _records(session: Session) -> AsyncIterator[Check]:

    path = read_options(session.home).path
    await asyncio.to_thread(recognise, path, checked_bytes=math.inf)
    yield _ok("records", str(path))


async def _model(session: Session) -> AsyncIterator[Check]:
    provider = session.app.models.providers().default
    yield _embedded(session, provider) if provider.kind == "local" else await _remote(session, provider)


def _embedded(session: Session, provider: Provider) -> Check:

    embedded.require_runtime()
    path = session.app.models.embedded.library.find(provider.model)
    if path is None:
        library.check_downloadable(provider.model, session.home)
        return _warning(
            "model",
            tr("The embedded model is not downloaded yet."),
            tr("The first chat downloads it. Or run `pillion setup`."),
        )
    return _warning("model", embedded.stand_in_notice()) if embedded.is_stand_in(path) else _ok("model", str(path))


async def _remote(session: Session, provider: Provider) -> Check:

    models = session.app.models
    try:
        names = await fetch_models(session.app.connections, await models.keys.attach(provider, models.providers()))
    except ProviderError as error:
        if error.data.get("status") not in (404, 405):
            raise
        # Some servers chat well and have no list of models.
        return _warning("model", str(error))
    if names and provider.model not in names and (provider.model or provider.kind != "backend"):
        some = ", ".join(names[:8])
        return _warning(
            "model",
            tr(
                "{host} answers, but does not list the model {model}.",
                host=provider.host,
                model=provider.model or tr("(none is named)"),
            ),
            tr("Run `pillion setup`, or set PILLION_MODEL. It has: {some}.", some=some),
        )
    return _ok("model", f"{provider.model_id}, {provider.public_url}")


_EXAMINATIONS = {"home": _home, "settings": _settings, "rules": _rules, "records": _records, "model": _model}
