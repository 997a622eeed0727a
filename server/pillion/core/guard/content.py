"""Keys and passwords in a text. The tokens' shapes are their issuers', as gitleaks and its kin list them."""

import functools
import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from pillion.core.text import encodable

REDACTED = "[secret hidden by Pillion]"

_TOKENS = {
    "1Password": r"ops_eyJ[A-Za-z0-9+/]{100,}=*",
    "age": r"AGE-SECRET-KEY-1[A-Z0-9]{58}",
    "Alibaba Cloud": r"LTAI[A-Za-z0-9]{12,20}\b",
    "Anthropic, OpenAI, DeepSeek and others": r"sk-(?:(?:ant|proj|svcacct|admin|or)-[\w-]{20,}|[A-Za-z0-9]{24,})",
    "Atlassian": r"ATATT3[\w=-]{100,}",
    "AWS": r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b",
    "Azure": r"[\w.~]{3}\dQ~[\w.~-]{31,34}",
    "Databricks": r"dapi[a-f0-9]{32}\b",
    "DigitalOcean": r"do[opr]_v1_[a-f0-9]{64}",
    "Docker": r"dckr_pat_[\w-]{27,}",
    "Doppler": r"dp\.(?:pt|st|sa)\.[\w.-]{40,}",
    "GitHub": r"gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{50,}",
    "GitLab": r"gl(?:pat|ptt|dt|rt|cbt|oas)-[\w.-]{20,}",
    "Google": r"AIza[\w-]{35}|GOCSPX-[\w-]{28}|ya29\.[\w.-]{50,}",
    "Grafana": r"gl(?:c|sa)_[\w+/]{32,}=*",
    "Groq": r"gsk_[A-Za-z0-9]{48,}",
    "HashiCorp": r"hv[sb]\.[\w-]{24,}|[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{60,}",
    "Hugging Face": r"hf_[A-Za-z0-9]{34,}\b",
    "JSON Web Token": r"eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,}",
    "Linear": r"lin_api_[A-Za-z0-9]{40}",
    "Notion": r"ntn_[A-Za-z0-9]{40,}",
    "npm": r"npm_[A-Za-z0-9]{36}\b",
    "Perplexity": r"pplx-[A-Za-z0-9]{48}",
    "Postman": r"PMAK-[a-f0-9]{24}-[a-f0-9]{34}",
    "Pulumi": r"pul-[a-f0-9]{40}",
    "PyPI": r"pypi-AgE[\w-]{50,}",
    "RubyGems": r"rubygems_[a-f0-9]{48}",
    "SendGrid": r"SG\.[\w-]{22}\.[\w-]{43}",
    "Sentry": r"sntry[su]_[\w+/=]{60,}",
    "Shopify": r"shp(?:at|ca|pa|ss)_[a-fA-F0-9]{32}",
    "Slack": r"(?:xox[abeprs]|xapp)-\d[A-Za-z0-9-]{16,}|hooks\.slack\.com/(?:services|workflows)/[A-Za-z0-9/]{40,}",
    "Stripe": r"[sr]k_(?:live|test|prod)_[A-Za-z0-9]{16,}|whsec_[A-Za-z0-9+/]{32,}",
    "Supabase": r"sbp_[a-f0-9]{40}|sb_secret_[\w-]{30,}",
    "Tailscale": r"tskey-[a-z]+-[A-Za-z0-9-]{30,}",
    "Telegram": r"\d{8,10}:AA[\w-]{33}",
    "Tencent Cloud": r"AKID[A-Za-z0-9]{32}\b",
    "Twilio": r"SK[a-f0-9]{32}\b",
    "xAI": r"xai-[A-Za-z0-9]{60,}",
    # As in a kubeconfig: the first line of a private key, itself in base64.
    "PEM": r"LS0tLS1CRUdJTiB(?:SU0EgUFJJVkFURS|FQyBQUklWQVRF|QUklWQVRF|PUEVOU1NIIFBSSVZB)[A-Za-z0-9+/]{40,}=*",
}
_LABEL = (
    r"(?:(?i:(?:api|access|account|secret|private|auth|encryption|signing|master)[_ -]?key(?:_base)?"
    r"|secret|token|passw(?:or)?d|passphrase|[_;]p(?:ass|wd))|密码|密钥)"
)
_BEFORE_VALUE = "|".join(
    (
        rf"{_LABEL}(?:[\"']\]?)?[ \t]*(?::=|=>|[:=：])[ \t]*",
        # After a type, as in `apiKey: string =`.
        rf"{_LABEL}(?::[\w &'|?\[\]]+| string )=[ \t]*",
        # The second argument, as of PHP's `define` or of `getenv`.
        rf"{_LABEL}[\"'],[ \t]*",
        # In XML, and in a pair of name and value, as Kubernetes and .NET write them.
        rf"{_LABEL}(?:>|[\"']?,?\s+\"?[Vv]alue\"?[:=][ \t]*)",
        rf"(?:ENV|#define|setenv) \w*{_LABEL}[ \t]+",
        "Bearer |Authorization: Basic ",
    )
)
_PATTERN = "|".join(
    (
        r"(?P<key>-----BEGIN[ A-Z0-9]{0,30} PRIVATE KEY(?: BLOCK)?-----|PuTTY-User-Key-File-\d:)",
        rf"(?:\b|\\[nrt]|\x1b\[[\d;]*m)(?P<token>{'|'.join(_TOKENS.values())})",
        r"://[^\s:/@\"']*:(?P<password>[^\s@/\"'$<{,\\]{8,})@\w",
        # Outside quotes, the further signs of a generated password would be code.
        rf"(?:{_BEFORE_VALUE})"
        r"(?:[\"'](?P<quoted>[\w/+!@#%~.$^&*()=-]{12,})[\"']|[\"']?(?P<value>[\w/+!@#%~.-]{12,}=*))",
    )
)
_KEY_END = re.compile(r"-----END|Private-MAC:")
_KEY_LINE = re.compile(r"[A-Za-z0-9+/]{40,}=*")
# More than the longest key in use takes, with line numbers and indentation.
_MAX_KEY_LENGTH = 20_000
# The key's first line comes after a few headers at most.
_MAX_KEY_HEADERS = 400
_PLACEHOLDER = re.compile(
    r"example|your|xxxx|placeholder|change.?me|dummy|fake|sample|redacted|\*\*\*|\.\.\.", re.IGNORECASE
)
_WORD = re.compile(r"[A-Z]?[a-z]{3,}|(?<![A-Za-z0-9])[A-Z]{3,}(?![a-z])")
_SNAKE_CASE = re.compile(r"[a-z]+\d{0,3}(?:_[a-z]+\d{0,3}){2,}")
_MIN_ENTROPY = 3.0


@functools.cache
def _compiled() -> Any:
    """RE2 passes over a long text many times faster than `re`."""
    import re2  # type: ignore[import-untyped]

    return re2.compile(_PATTERN)


def _entropy(value: str) -> float:
    return -sum(count / len(value) * math.log2(count / len(value)) for count in Counter(value).values())


def _looks_random(value: str) -> bool:
    """Tells a generated value from a name, a path or a number, which is what source code assigns."""
    in_words = sum(map(len, _WORD.findall(value))) / len(value)
    if not re.search("[A-Za-z]", value) or _SNAKE_CASE.fullmatch(value) or _entropy(value) < _MIN_ENTROPY:
        return False
    if len(re.findall(r"\d+", value)) >= 2:
        # A dotted name may well have digits, as `ed25519.Ed25519PrivateKey` has.
        return in_words < (0.25 if "." in value else 0.6)
    return value.isalnum() and in_words < 0.5 and len(re.findall("[a-z][A-Z]", value)) >= max(4, len(value) / 6)


def _key_body(text: str, start: int) -> tuple[int, int] | None:
    """A header with no key after it is code that reads keys."""
    first = _KEY_LINE.search(text, start, start + _MAX_KEY_HEADERS)
    if not first or _KEY_END.search(text, start, first.start()):
        return None
    closing = _KEY_END.search(text, start, start + _MAX_KEY_LENGTH)
    end = closing.start() if closing else start + _MAX_KEY_LENGTH
    if not closing:
        end = max(line.end() for line in _KEY_LINE.finditer(text, first.start(), end))
    return first.start(), first.start() + len(text[first.start() : end].rstrip())


def secret_spans(text: str) -> Iterator[tuple[int, int]]:
    """Where each secret starts and ends, in order."""
    done = 0
    for found in _compiled().finditer(encodable(text)):
        kind = found.lastgroup
        span, value = found.span(_compiled().groupindex[kind]), found[kind]
        if span[0] < done:
            continue
        if kind == "key":
            span = _key_body(text, span[1])
        elif _PLACEHOLDER.search(value):
            continue
        elif kind == "password":
            span = span if re.search(r"\d", value) and re.search("[A-Za-z]", value) and "%(" not in value else None
        elif kind in ("value", "quoted") and not _is_token(value):
            span = span if _looks_random(value) and text[span[1] : span[1] + 1] not in ("(", "[") else None
        if span:
            done = span[1]
            yield span


def _is_token(value: str) -> bool:
    """A label comes first in the text, so its match hides that of a token after it."""
    return any(found.lastgroup == "token" for found in _compiled().finditer(value))


def holds_secret(text: str) -> bool:
    return next(secret_spans(text), None) is not None


def redact(text: str, start: int = 0, end: int | None = None) -> str:
    """`text[start:end]` without its secrets, which the rest helps to find. Every line keeps its number."""
    pieces, done, end = [], start, len(text) if end is None else end
    for begin, stop in secret_spans(text):
        if (begin := max(begin, start)) < (stop := min(stop, end)):
            pieces += [text[done:begin], "\n".join([REDACTED] * (text.count("\n", begin, stop) + 1))]
            done = stop
    return "".join([*pieces, text[done:end]])


class Redactor:
    """`redact` for text that comes in pieces. It holds back an unfinished line, and a private key until its end."""

    def __init__(self) -> None:
        self._held = ""

    def feed(self, piece: str) -> str:
        text = self._held + piece
        cut = max(text.rfind("\n"), text.rfind("\r")) + 1
        if len(text) - cut > 2 * _MAX_KEY_LENGTH:
            # An endless line is cut at a space, or else anywhere.
            cut = text.rfind(" ", -2 * _MAX_KEY_LENGTH, -_MAX_KEY_LENGTH) + 1 or len(text) - _MAX_KEY_LENGTH
        recent = max(cut - _MAX_KEY_LENGTH, 0)
        opening = max(text.rfind(mark, recent, cut) for mark in ("-----BEGIN", "PuTTY-User-Key-File"))
        if opening >= 0 and not _KEY_END.search(text, opening, cut):
            cut = max(text.rfind("\n", recent, opening) + 1, recent)
        self._held = text[cut:]
        return redact(text[:cut])

    def flush(self) -> str:
        text, self._held = self._held, ""
        return redact(text)
