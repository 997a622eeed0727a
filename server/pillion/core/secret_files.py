"""Files whose names say that they hold keys or passwords."""

import re
from collections.abc import Sequence

_FOLDERS = {".git", ".ssh", ".aws", ".azure", ".gnupg", ".kube", ".docker"}
_FILE = re.compile(
    r"""(?!.*[.-](?:example|sample|template|dist)$)(?:
        \.env(?:rc|[._-].*)? | .*\.(?:env|pem|key|p12|pfx|jks|keystore|ppk|kdbx|tfvars|tfstate)
        | [._](?:netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials|dev\.vars) | id_(?:rsa|dsa|ecdsa|ed25519)(?:_\w+)?
        | \.?(?:credentials|secrets?|client_secret.*|service[-_]?account.*)\.(?:json|ya?ml|toml|ini|txt) | credentials
    )""",
    re.VERBOSE,
)


def plain_name(name: str) -> str:
    """One spelling for the names that Windows or macOS take for the same file."""
    return name.partition(":")[0].rstrip(". ").casefold()


def may_hold_secrets(parts: Sequence[str]) -> bool:
    """`parts` are the steps of a path inside a workspace."""
    names = list(map(plain_name, parts))
    return bool(names and (_FOLDERS.intersection(names) or _FILE.fullmatch(names[-1])))
