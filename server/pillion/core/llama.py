"""How llama.cpp's server is set up, whichever model it runs."""

import importlib.util
import os
import secrets
from pathlib import Path
from typing import Any

_MAX_THREADS = 8


def has_runtime() -> bool:
    return importlib.util.find_spec("xllamacpp") is not None


def server_params(model: Path) -> tuple[Any, str]:
    """The parameters of a server that only the holder of the key can use, and that key."""
    import psutil
    import xllamacpp

    key = secrets.token_urlsafe(32)
    params = xllamacpp.CommonParams()
    params.model.path = os.fspath(model)
    params.hostnames, params.api_keys = ["127.0.0.1"], [key]
    params.cors_origins, params.cors_origins_explicit = "http://127.0.0.1", True
    params.ui = params.endpoint_slots = False
    # Its log quotes prompts.
    params.offline, params.verbosity = True, -1
    # Its threads spin while they wait for each other, so one that must share a core slows a reply twentyfold.
    cores = psutil.cpu_count(logical=False) or 1
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = max(1, min(cores - 1, _MAX_THREADS))
    return params, key
