"""What is wrong with this set-up, and how to mend it."""

import asyncio
import math
import os
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from pillion.app.config_check import check_settings
from pillion.app.model_check import check_model
from pillion.app.session import Session
from pillion.core.errors import NotConfigured, PillionError
from pillion.core.language import tr
from pillion.core.settings import TOP_LEVEL_KEYS
from pillion.providers.config import Provider
from pillion.providers.injection import load_policy
from pillion.providers.keys import FoundKey
from pillion.records.file import recognise
from pillion.records.settings import read_options
from pillion.rules.links.states import describe_links
from pillion.tools.shell.sandbox import find_sandbox
from pillion_protocol.settings import Check


class Finding(NamedTuple):
    status: Literal["ok", "warning", "error"]
    message: str
    remedy: str | None = None


async def check_up(session: Session) -> list[Check]:
    checks = await asyncio.to_thread(_examine, session)
    try:
        provider, key = await asyncio.to_thread(_default_provider, session)
        checks.append((await check_model(session, provider, key)).check)
    except PillionError as error:
        checks.append(Check(name="model", title=tr("Model"), status="error", message=str(error)))
    # A broken config.toml fails several checks, and is told once.
    told: dict[str, Check] = {}
    for check in checks:
        told.setdefault(check.message, check)
    return list(told.values())


def _examine(session: Session) -> list[Check]:
    examinations: list[tuple[str, str, Callable[[Session], Iterator[Finding]]]] = [
        ("home", tr("Home"), _home),
        ("settings", tr("Settings"), _settings),
        ("rules", tr("Rules"), _rules),
        ("records", tr("Records"), _records),
        ("sandbox", tr("Sandbox"), _sandbox),
    ]
    checks: list[Check] = []
    for name, title, examine in examinations:
        try:
            findings = list(examine(session))
        except PillionError as error:
            # Pillion's errors say what to change.
            findings = [Finding("error", str(error))]
        checks += (Check(name=name, title=title, **finding._asdict()) for finding in findings)
    return checks


def _home(session: Session) -> Iterator[Finding]:
    home = session.home
    if not os.access(home.path, os.W_OK) or not home.path.is_dir():
        message = tr("{path} is not a folder that can be written.", path=home.path)
        yield Finding("error", message, tr("Mend its permissions, or set PILLION_HOME."))
        return
    session.app.conversations.fingerprint()
    if (verdict := home.state.value("PRAGMA quick_check(1)")) == "ok":
        yield Finding("ok", str(home.path))
    else:
        yield Finding(
            "error", f"{home.state.path}: {verdict}", tr("Restore a backup, or move it away to start afresh.")
        )


def _settings(session: Session) -> Iterator[Finding]:
    settings = session.home.settings()
    for key in TOP_LEVEL_KEYS:
        if key in settings.values or key == "records":
            check_settings(settings, key)
    load_policy(session.home.path)
    yield Finding("ok", str(settings.path) if settings.text else tr("all at their defaults"))


def _rules(session: Session) -> Iterator[Finding]:
    personal = session.app.personal_rules
    for rules in map(personal.get, personal.scopes().names()):
        if rules.problem:
            yield Finding("error", rules.problem, tr("Run `pillion rules edit`."))
        elif rules.scope == "global" and not rules.enabled:
            yield Finding("warning", tr("The personal rules are switched off."), tr("Run `pillion rules on`."))
        elif rules.scope == "global":
            yield Finding("ok", f"{rules.path}, {rules.length} / {rules.max_length}")
    for link in describe_links(personal.links.store.all(), personal.get()):
        if link.problem:
            yield Finding("warning", f"{link.title} ({link.state}): {link.problem}", tr("Run `pillion rules links`."))
        elif link.linked:
            yield Finding("ok", f"{link.title} ({link.state}): {link.path}")


def _records(session: Session) -> Iterator[Finding]:
    path = read_options(session.home).path
    recognise(path, checked_bytes=math.inf)
    yield Finding("ok", str(path))


def _sandbox(session: Session) -> Iterator[Finding]:
    try:
        yield Finding("ok", find_sandbox(()))
    except NotConfigured as error:
        yield Finding("warning", str(error), error.data["remedy"])


def _default_provider(session: Session) -> tuple[Provider, FoundKey]:
    models = session.app.models
    providers = models.providers()
    models.keys.forget()
    return providers.default, models.keys.find(providers.default, providers, in_use=True)
