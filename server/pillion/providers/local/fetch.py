"""Fetches a model from the hub. It runs as a child process, which can be stopped and takes its memory with it.

    python -m pillion.providers.local.fetch {size,get} NAME FOLDER

It prints JSON lines: {"share", "note"} while it works, then one of {"bytes"}, {"path"} and {"error", "refused"}.
"""

import json
import os
import re
import signal
import sys
from pathlib import Path
from typing import Any

import huggingface_hub as hub
from huggingface_hub.errors import HfHubHTTPError, OfflineModeIsEnabled
from tqdm import tqdm

from pillion.core.files import make_private_folder
from pillion.providers.local.choice import DEFAULT, STAND_IN, STAND_IN_BYTES, STAND_IN_FILE

_STAND_IN_PARTS = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
_USUAL_QUANTISATION = "Q4_K_M"
_REFUSALS = (401, 403, 404, 410, 451)


def _say(**fields: object) -> None:
    print(json.dumps(fields), flush=True)


class _Progress(tqdm):  # type: ignore[misc]
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(total=options.get("total"), initial=options.get("initial", 0), mininterval=0.25)

    def display(self, *arguments: Any, **options: Any) -> None:
        if self.total and self.total > 10**7:
            _say(share=self.n / self.total, note=f"{self.n / 1e6:,.0f} / {self.total / 1e6:,.0f} MB")


def _locate(name: str) -> tuple[str, str]:
    """`owner/repository/file.gguf`, or `owner/repository` with an optional `:quantisation`."""
    if name.lower().endswith(".gguf"):
        owner, repository, file = name.split("/", 2)
        return f"{owner}/{repository}", file
    repository, _, quantisation = name.partition(":")
    files = [f for f in hub.list_repo_files(repository) if f.endswith(".gguf") and not re.search(r"mmproj|-of-\d", f)]
    fitting = [file for file in files if (quantisation or _USUAL_QUANTISATION).lower() in file.lower()]
    if not fitting and (quantisation or len(files) != 1):
        raise ValueError(f"name one of its GGUF files: {', '.join(files[:10]) or 'it has none'}")
    return repository, min(fitting or files, key=len)


def _token(name: str) -> bool | None:
    """The user's hub token goes only with a model that the user named."""
    return False if name in (DEFAULT, STAND_IN) else None


def _size(name: str) -> int:
    if name == STAND_IN:
        return STAND_IN_BYTES
    return hub.get_hf_file_metadata(hub.hf_hub_url(*_locate(name)), token=_token(name)).size or 0


def _download(repository: str, file: str, name: str) -> Path:
    return Path(hub.hf_hub_download(repository, file, token=_token(name), tqdm_class=_Progress))


def _get(name: str, folder: Path) -> Path:
    if name != STAND_IN:
        repository, file = _locate(name)
        if isinstance(cached := hub.try_to_load_from_cache(repository, file), str):
            return Path(cached)
        # Asking for the size tells a refusal from a lost connection, which a failed download does not.
        _size(name)
        return _download(repository, file, name)
    from pillion.providers.local.convert import convert

    source = [_download(STAND_IN, part, name) for part in _STAND_IN_PARTS][-1].parent
    make_private_folder(folder)
    target, draft = folder / STAND_IN_FILE, folder / f"{STAND_IN_FILE}.{os.getpid()}.tmp"
    try:
        draft.touch(0o600)
        convert(source, draft, lambda share: _say(share=share, note="GGUF"))
        with open(draft, "rb+") as written:
            os.fsync(written.fileno())
        return draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def main(action: str, name: str, folder: str) -> None:
    # Lets the draft be removed when the sidecar stops this process.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    try:
        _say(**{"bytes": _size(name)} if action == "size" else {"path": str(_get(name, Path(folder)))})
    except HfHubHTTPError as error:
        _say(error=f"HTTP {error.response.status_code}", refused=error.response.status_code in _REFUSALS)
    except Exception as error:
        _say(
            error=str(error).partition("\n")[0] or type(error).__name__, refused=isinstance(error, OfflineModeIsEnabled)
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
