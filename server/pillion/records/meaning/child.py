"""The child process of the embedding model, which takes its memory with it when it ends.

    python -m pillion.records.meaning.child {fetch,serve} FILE

`fetch` prints JSON lines of {"share"}, and {"error"} if it fails. `serve` answers each line, a JSON list of texts,
with a list of their vectors in base64, until its input ends.
"""

import base64
import json
import os
import signal
import sys
from pathlib import Path
from typing import Any

from pillion.core.files import draft_beside, make_private_folder
from pillion.core.llama import server_params
from pillion.records.meaning.model import NAME, SCALE

_PARTS = ("config.json", "tokenizer.json", "model.safetensors")
_CONTEXT_TOKENS, _SIDE_BY_SIDE = 512, 8


def _say(value: object) -> None:
    print(json.dumps(value), flush=True)


def _download_and_convert(target: Path) -> None:
    from huggingface_hub import hf_hub_download
    from tqdm import tqdm

    from pillion.records.meaning.convert import convert

    class Progress(tqdm):  # type: ignore[misc]
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(total=options.get("total"), initial=options.get("initial", 0), mininterval=0.25)

        def display(self, *arguments: Any, **options: Any) -> None:
            if self.total and self.total > 10**8:
                _say({"share": 0.95 * self.n / self.total})

    files = [hf_hub_download(NAME, part, token=False, tqdm_class=Progress) for part in _PARTS]
    make_private_folder(target.parent)
    with draft_beside(target, target) as draft:
        draft.touch(0o600)
        convert(Path(files[-1]).parent, draft)
        with open(draft, "rb+") as written:
            os.fsync(written.fileno())
        draft.replace(target)


def fetch(target: Path) -> None:
    # Lets the draft be removed when the parent stops this process.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    try:
        _download_and_convert(target)
    except Exception as error:
        _say({"error": str(error).partition("\n")[0].rstrip(".") or type(error).__name__})


def serve(path: Path) -> None:
    import numpy as np
    import xllamacpp

    params, _ = server_params(path)
    params.embedding, params.cache_ram_mib = True, 0
    params.n_parallel, params.n_ctx = _SIDE_BY_SIDE, _SIDE_BY_SIDE * _CONTEXT_TOKENS
    params.n_batch = params.n_ubatch = _CONTEXT_TOKENS
    server = xllamacpp.Server(params)
    for line in sys.stdin.buffer:
        answers = sorted(server.handle_embeddings({"input": json.loads(line)})["data"], key=lambda one: one["index"])
        vectors = (np.array([one["embedding"] for one in answers]) * SCALE).round().clip(-127, 127).astype(np.int8)
        _say([base64.b64encode(vector.tobytes()).decode() for vector in vectors])


if __name__ == "__main__":
    {"fetch": fetch, "serve": serve}[sys.argv[1]](Path(sys.argv[2]))
