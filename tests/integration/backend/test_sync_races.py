"""What can happen between a sync's request and its answer, with a real backend and a network that misbehaves."""

import httpx
import pytest

from pillion.core.errors import ProviderError
from pillion.core.home import Home
from pillion.providers.connections import Connections
from pillion.providers.models import Models
from pillion.rules.personal import PersonalRules
from pillion.sync.client import RulesSync


class Network(Connections):
    """Calls `after_put` once, when the backend has stored a PUT and its answer is on the way."""

    after_put = None

    async def send(self, provider, method, *arguments):
        response = await super().send(provider, method, *arguments)
        if method == "PUT" and self.after_put:
            await response.aread()
            happen, self.after_put = self.after_put, None
            happen()
        return response


@pytest.fixture
async def here(backend, home, monkeypatch):
    for name, value in backend.environment().items():
        monkeypatch.setenv(name, value)
    folder, network = Home(home), Network()
    rules = PersonalRules(folder)
    sync = RulesSync(folder, rules, Models(folder), network)
    rules.save("one\ntwo\n")
    await sync.sync()
    yield rules, sync, network
    await network.close()
    folder.close()


def edit_elsewhere(backend, old, new):
    copy = backend.request("GET", "/v1/rules").json()
    copy["scopes"]["global"]["content"] = copy["scopes"]["global"]["content"].replace(old, new)
    assert backend.request("PUT", "/v1/rules", json=copy).status_code == 200


def synced_text(backend):
    return backend.request("GET", "/v1/rules").json()["scopes"]["global"]["content"]


async def test_a_lost_answer_makes_no_conflict_with_oneself(here, backend):
    rules, sync, network = here

    def go_offline():
        raise httpx.ConnectError("offline")

    edit_elsewhere(backend, "two", "two\nthree")
    rules.save("one\n2\n")
    network.after_put = go_offline
    with pytest.raises(ProviderError):
        await sync.sync()
    rules.save("one\nII\n")
    await sync.sync()
    assert rules.get().content == synced_text(backend) == "one\nII\nthree\n"


async def test_an_edit_made_during_a_sync_is_kept(here, backend):
    rules, sync, network = here
    edit_elsewhere(backend, "two", "2")
    rules.save("1\ntwo\n")
    network.after_put = lambda: rules.save("I\ntwo\n")
    await sync.sync()
    assert rules.get().content == synced_text(backend) == "I\n2\n"
    assert (sync.state().status, sync.state().pending) == ("merged", False)


async def test_a_merge_past_the_length_limit_is_a_conflict(here, backend):
    rules, sync, _ = here
    edit_elsewhere(backend, "two", "y" * 3000)
    rules.save(f"{'x' * 3000}\ntwo\n")
    await sync.sync()
    assert sync.state().status == "conflict"
    assert "x" not in synced_text(backend)
