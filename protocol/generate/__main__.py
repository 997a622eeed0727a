import json
import sys
from pathlib import Path

from generate import openrpc, outputs

ROOT = Path(__file__).parents[2]


def main() -> int:
    generated = {
        "protocol/openrpc.json": json.dumps(openrpc.document(), indent=1, ensure_ascii=False) + "\n",
        "server/pillion/commands/generated.py": outputs.command_table(),
        "protocol/generated.ts": outputs.typescript(),
        "client-stub/typescript/src/generated.ts": outputs.typescript_client(),
        "client-stub/python/pillion_client/generated.py": outputs.python_client(),
        "docs/methods.md": outputs.reference(),
    }
    stale = [name for name, text in generated.items() if not _holds(ROOT / name, text)]
    if "--check" in sys.argv:
        for name in stale:
            print(f"{name} is out of date. Run scripts/generate.", file=sys.stderr)
        return 1 if stale else 0
    for name in stale:
        (ROOT / name).write_bytes(generated[name].encode())
    return 0


def _holds(path: Path, text: str) -> bool:
    return path.exists() and path.read_bytes() == text.encode()


sys.exit(main())
