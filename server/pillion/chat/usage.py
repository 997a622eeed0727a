"""What the requests have used, in total. Every host's count, since all spend one person's money."""

from datetime import datetime, timedelta, tzinfo

from pillion.core.database import Database
from pillion_protocol.conversations import GetUsageParams, UsageReport, UsageTotal

# Every time zone's offset is a multiple of 15 minutes, so no quarter of an hour lies in two local days.
_BY_QUARTER = """SELECT min(at), folder, model, count(*), sum(input_tokens), sum(output_tokens), total(cached_tokens),
    sum(cost), count(*) - count(cost) FROM usage GROUP BY strftime('%s', at) / 900, folder, model"""


def usage_report(database: Database, params: GetUsageParams, zone: tzinfo | None) -> UsageReport:
    first_day = datetime.now(zone).date() - timedelta(params.days - 1) if params.days else None
    rows, total = dict[str, UsageTotal](), UsageTotal(name="")
    for at, folder, model, requests, inputs, outputs, cached, cost, unpriced in database.rows(_BY_QUARTER):
        day = datetime.fromisoformat(at).astimezone(zone).date()
        if first_day and day < first_day:
            continue
        name = {"day": day.isoformat(), "workspace": folder, "model": model}[params.by] or ""
        for row in (rows.setdefault(name, UsageTotal(name=name)), total):
            row.requests += requests
            row.input_tokens += inputs
            row.output_tokens += outputs
            row.cached_tokens += int(cached)
            row.unpriced_requests += unpriced
            row.cost = row.cost if cost is None else (row.cost or 0) + cost
    return UsageReport(rows=[rows[name] for name in sorted(rows)], total=total)
