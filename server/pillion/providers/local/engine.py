"""llama.cpp's server inside this process, for one model file."""

import asyncio
import json
import os
import ssl
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from pillion.core.client import ReportProgress
from pillion.core.errors import NotConfigured
from pillion.core.language import tr
from pillion.core.llama import server_params
from pillion.core.threads import finish_in_thread
from pillion_protocol.base import Json

if TYPE_CHECKING:
    import httpx

# A processor may read a long prompt for minutes before the first word.
TIMEOUT_SECONDS = 900
_WEAK_PARAMETERS, _WEAK_REPLY_TOKENS = 500_000_000, 600
# The server reports progress, and notices a cancel, between batches.
_BATCH_TOKENS = 128


class Traits(NamedTuple):
    """What loading a model file has shown."""

    parameters: int
    trained_tokens: int
    shows_tools: bool
    is_chatml: bool

    @property
    def is_weak(self) -> bool:
        return self.parameters < _WEAK_PARAMETERS

    @property
    def needs_template(self) -> bool:
        return self.is_chatml and not self.shows_tools


class Engine:
    """Its address and key stay the same when it is loaded again with a larger window."""

    def __init__(self, path: Path, states: Path) -> None:
        """`states` is the folder in which the server saves and finds what it has computed."""
        self.path = path
        self.key = ""
        self.address = ""
        self.window = 0
        self._states = states
        # Dropping the last reference to the server stops it and frees the model.
        self._server: Any = None

    async def load(self, window: int, traits: Traits | None) -> None:
        await finish_in_thread(self._load, window, traits)

    def unload(self) -> None:
        self._server, self.window = None, 0

    def _load(self, window: int, traits: Traits | None) -> None:
        import psutil
        import xllamacpp

        self.unload()
        params, key = server_params(self.path)
        self.key = self.key or key
        params.api_keys, params.port = [self.key], int(self.address.rpartition(":")[2] or 0)
        params.slot_save_path, params.warmup = os.path.join(self._states, ""), False
        params.n_ctx, params.n_batch, params.n_ubatch = window, _BATCH_TOKENS, _BATCH_TOKENS
        # Its cache of earlier prompts would otherwise grow to 8 GiB.
        params.cache_ram_mib = 512
        # Reading a prompt, unlike writing, seldom makes the threads wait for each other, so it takes every core.
        params.cpuparams_batch.n_threads = psutil.cpu_count(logical=False) or 1
        if traits and traits.needs_template:
            params.chat_template = (Path(__file__).parent / "chatml-tools.jinja").read_text(encoding="utf-8")
        if traits and traits.is_weak:
            # Sampled, it wanders off; unchecked, it repeats itself for ever. Short repeats, as of a number, are right.
            params.sampling.temp, params.n_predict = 0.0, _WEAK_REPLY_TOKENS
            params.sampling.dry_multiplier, params.sampling.dry_allowed_length = 0.8, 7
        try:
            self._server = xllamacpp.Server(params)
        except RuntimeError:
            raise NotConfigured(
                tr("Cannot load {path}. It may not be a whole GGUF model, or memory may be short.", path=self.path)
            ) from None
        self.address, self.window = self._server.listening_address, window

    def _client(self) -> "httpx.AsyncClient":
        import httpx

        # It trusts no certificate: there is no TLS here, and loading them would take longer than these requests.
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        headers = {"authorization": f"Bearer {self.key}"}
        return httpx.AsyncClient(
            base_url=self.address, headers=headers, timeout=TIMEOUT_SECONDS, trust_env=False, verify=tls
        )

    async def _ask(self, path: str, body: Json | None = None) -> Json:
        """Empty for a refusal: the request for the reply is the one to say what is wrong."""
        async with self._client() as client:
            response = await (client.get(path) if body is None else client.post(path, json=body))
        return dict(response.json()) if response.is_success else {}

    async def traits(self) -> Traits:
        """Of the file's own template, if the engine was loaded with none."""
        listing, props = await asyncio.gather(self._ask("/v1/models"), self._ask("/props"))
        meta, shows_tools = listing["data"][0]["meta"], props["chat_template_caps"]["supports_tools"]
        return Traits(meta["n_params"], meta["n_ctx_train"], shows_tools, "<|im_start|>" in props["chat_template"])

    async def prompt_of(self, body: Json) -> str:
        return str((await self._ask("/apply-template", body)).get("prompt", ""))

    async def count_tokens(self, prompt: str) -> int:
        return len((await self._ask("/tokenize", {"content": prompt})).get("tokens", ()))

    async def read(self, prompt: str, report: ReportProgress) -> bool:
        """Has the server compute the prompt, as far as it has not yet."""
        body = {"prompt": prompt, "n_predict": 0, "stream": True, "return_progress": True}
        async with self._client() as client, client.stream("POST", "/completion", json=body) as response:
            async for line in response.aiter_lines():
                event = json.loads(line[6:]) if line.startswith("data: {") else {}
                if progress := event.get("prompt_progress"):
                    report(progress["processed"] / progress["total"], f"{progress['processed']} / {progress['total']}")
                if event.get("stop"):
                    return True
        return False

    async def save(self, name: str) -> bool:
        return bool(await self._ask("/slots/0?action=save", {"filename": name}))

    async def restore(self, name: str) -> bool:
        return bool(await self._ask("/slots/0?action=restore", {"filename": name}))
