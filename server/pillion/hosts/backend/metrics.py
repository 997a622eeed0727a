"""Prometheus metrics. No label holds a user's name or anything from a request."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4
from starlette.responses import Response

from pillion.backend.audit import AuditEntry
from pillion.backend.audit_writer import AuditWriter
from pillion.hosts.backend.admission import Admission

_SECONDS = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300)


class Metrics:
    def __init__(self, admission: Admission, audit: AuditWriter) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._dialogs = Counter("pillion_dialogs", "Ended dialogs.", ["model", "outcome"], registry=registry)
        self._rules = Counter("pillion_rule_injections", "Dialogs with personal rules.", ["result"], registry=registry)
        self._tokens = Counter("pillion_tokens", "Tokens used.", ["model", "direction"], registry=registry)
        self._seconds = Histogram("pillion_dialog_seconds", "Length of a dialog.", buckets=_SECONDS, registry=registry)
        self.refusals = Counter("pillion_refusals", "Refused requests.", ["status"], registry=registry)
        self.syncs = Counter("pillion_syncs", "Requests for synced rules.", ["method"], registry=registry)
        for name, meaning, value in (
            ("open_streams", "Dialogs in progress.", lambda: len(admission.streams)),
            ("audit_waiting", "Audit entries not yet stored.", lambda: len(audit.waiting)),
            ("audit_dropped", "Audit entries that reached only stderr.", lambda: audit.dropped),
        ):
            Gauge(f"pillion_{name}", meaning, registry=registry).set_function(value)

    def count(self, entry: AuditEntry) -> None:
        self._dialogs.labels(entry.model, entry.outcome).inc()
        self._seconds.observe(entry.duration_ms / 1000)
        if entry.rules_injected or entry.injection_failed:
            self._rules.labels("injected" if entry.rules_injected else "failed").inc()
        for direction, tokens in (("input", entry.input_tokens), ("output", entry.output_tokens)):
            self._tokens.labels(entry.model, direction).inc(max(tokens or 0, 0))

    def response(self) -> Response:
        return Response(generate_latest(self._registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)
