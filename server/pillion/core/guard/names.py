"""Files whose paths say that they hold keys or passwords."""

import re
from collections.abc import Sequence

SECRET_FOLDERS = frozenset({".ssh", ".aws", ".azure", ".gnupg", ".kube", ".password-store", ".secrets"})
# Other people's packages, whose certificates and test keys are public. Only dot files such as `.env` count there.
PACKAGE_FOLDERS = frozenset({"node_modules", "site-packages", "dist-packages"})
# Source code lives in folders of these names too, so only their other files count.
_MIXED_FOLDERS = frozenset({"secrets", "secret", "credentials", ".credentials"})
_SOURCE = re.compile(
    r".*\.(?:py[ic]?|[cm]?[jt]sx?|go|rs|java|class|kts?|scala|swift|[ch](?:pp|xx|\+\+)?|cc|cs|fs|mm?|rb|php|lua|dart"
    r"|exs?|erl|hs|clj|zig|nix|tf|proto|sh|vue|svelte|html|s?css|svg|png|mdx?|rst|adoc|map|mod|sum|pub)"
    r"|\.git(?:ignore|keep|attributes)|makefile|build|owners|readme|license|py\.typed|(?:package|tsconfig)\.json"
    r"|(?:cargo|pyproject)\.toml|cmakelists\.txt"
)
_IN_FOLDER = {
    (".docker", "config.json"),
    ("gh", "hosts.yml"),
    (".codex", "auth.json"),
    ("huggingface", "token"),
    (".m2", "settings.xml"),
}
_DATA = r"(?:json|ya?ml|toml|ini|txt|cfg|conf|csv|xml|properties)"
_NAME = rf"""
    \.env(?:rc|[._-].*)? | .*\.(?:env|pem|key|p8|p12|pfx|jks|keystore|keytab|ppk|kdbx|ovpn|kubeconfig|secrets?)
    | .*\.(?:tfvars(?:\.json)?|tfstate) | id_(?:rsa|dsa|ecdsa|ed25519)(?:[_-][\w-]+)? | ssh_host_\w+_key
    | [._](?:netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials|dev\.vars|my\.cnf|s3cfg|boto|dockercfg|terraformrc)
    | \.flaskenv | \.?env\.(?:local|dev(?:elopment)?|staging|prod(?:uction)?) | local\.settings\.json | deploy[_-]key
    | \.vault[_-](?:token|pass(?:word)?) | \.(?:\w+_history|secrets) | credentials(?:\.tfrc\.json)?
    | (?:.*[._-])?kubeconfig(?:[_-][\w-]+)?(?:\.(?:ya?ml|conf))?
    | \.?(?:(?:.*[._-])?credentials|secrets?(?:\.\w+)?|client_secret.*)\.{_DATA} | service[-_]?account.*\.json
    | (?:.*[._-])?(?:passwords?|passwd|api[_-]?keys?|secret[_-]?key|access[_-]?token)\.txt | \.?token\.txt
"""
# What editors, file managers and people add to the name of a copy.
_COPY = (
    r"(?:~|\#|[._-](?:bak|backup|bkp|old|orig|save|sw[op]|tmp|copy|txt|\d[\d-]*+)|\ (?:-\ )?(?:copy|副本)|\ ?\(\d+\))"
)
_SECRET = re.compile(rf"[.\#]?(?:{_NAME}){_COPY}{{0,4}}", re.VERBOSE | re.DOTALL)
_HARMLESS = re.compile(
    r".*[._-](?:example|sample|template|tmpl|dist|schema)(?:\.\w+)?|.*\.d\.ts"
    r"|(?:.*[._-])?(?:ca|cacerts?|ca-bundle|certs?|chain|fullchain|roots|pub|public|pubkey)\.(?:pem|key)"
)
# Every secret name holds one of these, and looking for them is many times quicker than `_SECRET`.
_HINT = re.compile(
    r"\.(?:env|p[e81fpg]|key|jks|kdbx|ovpn|tf[vs]|dev\.|my\.|s3c|boto|docker|terra|vault)|id_[rde]|rc\b|rc_"
    r"|pass|secret|credentials|kubeconfig|_history|account|key|token|flaskenv|env\.|local\.settings"
)


def plain_name(name: str) -> str:
    """One spelling for the names that Windows or macOS take for the same file."""
    return name.partition(":")[0].rstrip(". ").casefold()


def _is_secret_name(name: str) -> bool:
    return bool(_HINT.search(name) and _SECRET.fullmatch(name) and not _HARMLESS.fullmatch(name))


def secret_names(folders: Sequence[str], names: Sequence[str]) -> list[str]:
    """Those of one folder's files that may hold secrets. `folders` are the steps to it from the workspace."""
    steps = list(map(plain_name, folders))
    if ".git" in steps or not SECRET_FOLDERS.isdisjoint(steps):
        return list(names)
    if not PACKAGE_FOLDERS.isdisjoint(steps):
        return [name for name in names if _is_secret_name(plain_name(name)) and name.startswith(".")]
    is_mixed, parent = not _MIXED_FOLDERS.isdisjoint(steps), steps[-1] if steps else ""
    known = {name for folder, name in _IN_FOLDER if folder == parent}
    if not (is_mixed or known or _HINT.search("\n".join(names).casefold())):
        return []
    return [
        name
        for name, plain in zip(names, map(plain_name, names), strict=True)
        if plain in known
        or _is_secret_name(plain)
        or (is_mixed and not _SOURCE.fullmatch(plain) and not _HARMLESS.fullmatch(plain))
    ]


def may_hold_secrets(parts: Sequence[str]) -> bool:
    """`parts` are the steps of a file's path inside a workspace."""
    return bool(secret_names(parts[:-1], parts[-1:]))
