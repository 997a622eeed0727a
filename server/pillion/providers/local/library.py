"""Finds a model's GGUF file on this machine, and downloads it once if it is not here."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

from pillion.core.client import Client, ReportProgress
from pillion.core.errors import NotConfigured
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.threads import finish_in_thread
from pillion.providers.local.choice import DEFAULT, DEFAULT_BYTES, STAND_IN, STAND_IN_BYTES
from pillion_protocol.base import Json

_DOWNLOADED = "downloaded model"


class HubRefused(NotConfigured):
    pass


def _gigabytes(size: int) -> str:
    return f"{size / 1e9:.1f} GB"


class ModelLibrary:
    """A model is a GGUF file's path, a name on the hub, or None for the default."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._downloading = asyncio.Lock()

    def find(self, model: str | None) -> Path | None:
        if model is None:
            return self.find(DEFAULT) or self.find(STAND_IN)
        downloaded = self._home.preferences.get(_DOWNLOADED, model)
        path = Path(downloaded) if downloaded else self._home.settings().resolve_path(model)
        return path if os.path.isfile(path) else None

    async def obtain(self, model: str | None, client: Client) -> Path:
        if path := await asyncio.to_thread(self.find, model):
            return path
        async with self._downloading:
            return await asyncio.to_thread(self.find, model) or await self._download_with_consent(model, client)

    async def _download_with_consent(self, model: str | None, client: Client) -> Path:
        await asyncio.to_thread(check_downloadable, model, self._home)
        if model is None:
            # The sizes are known, so the hub hears nothing before the user agrees.
            best, fallback = _gigabytes(DEFAULT_BYTES), _gigabytes(STAND_IN_BYTES)
            question = tr(
                "No model is set up. Download Qwen3.5 2B ({best}) from huggingface.co, to run on this "
                "machine? If the hub refuses it, a weak stand-in ({fallback}) is taken instead.",
                best=best,
                fallback=fallback,
            )
        else:
            size = _gigabytes((await self._fetch("size", model, lambda share, note: None))["bytes"])
            question = tr("Download {model} ({size}) from huggingface.co?", model=model, size=size)
        if not await client.confirm_download(question):
            raise NotConfigured(
                tr("There is no model yet. Agree to the download, or run `pillion setup` to name a provider.")
            )
        return await self.download(model, client)

    async def download(self, model: str | None, client: Client) -> Path:
        if model is None:
            try:
                return await asyncio.to_thread(self.find, DEFAULT) or await self.download(DEFAULT, client)
            except HubRefused:
                return await asyncio.to_thread(self.find, STAND_IN) or await self.download(STAND_IN, client)
        name = model.rpartition("/")[2]
        async with client.progress(tr("Downloading {name}", name=name)) as report:
            path: str = (await self._fetch("get", model, report))["path"]
        await finish_in_thread(self._home.preferences.set, _DOWNLOADED, model, path)
        return Path(path)

    async def _fetch(self, action: str, model: str, report: ReportProgress) -> Json:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "pillion.providers.local.fetch", action, model, self._home.path / "models"),
            env={**os.environ, "HF_HUB_DISABLE_TELEMETRY": "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        assert process.stdout is not None
        outcome: Json = {"error": "the download process died"}
        try:
            async for line in process.stdout:
                if "share" in (said := json.loads(line)):
                    report(said["share"], said["note"])
                else:
                    outcome = said
        except BaseException:
            process.terminate()
            raise
        finally:
            await process.wait()
        if "error" in outcome:
            raise (HubRefused if outcome.get("refused") else NotConfigured)(
                tr(
                    "Cannot fetch {model}: {error}. Check the name, the network and the free space, set "
                    "HF_ENDPOINT to a mirror, or run `pillion setup` to name a provider.",
                    model=model,
                    error=outcome["error"],
                )
            )
        return outcome


def _is_hub_name(model: str) -> bool:
    steps = model.split("/")
    plain = all(step[:1].isalnum() for step in steps) and "\\" not in model and ":" not in steps[0]
    return plain and (len(steps) > 2 if model.lower().endswith(".gguf") else len(steps) == 2)


def check_downloadable(model: str | None, home: Home) -> None:
    if model is not None and not _is_hub_name(model):
        path = home.settings().resolve_path(model)
        raise NotConfigured(
            tr(
                "There is no model file {path}. Name a GGUF file, or a hub model such as {default}.",
                path=path,
                default=DEFAULT,
            )
        )
