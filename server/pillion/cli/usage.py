"""`pillion usage`: tokens and cost, by day, workspace or model."""

import argparse

from pillion.cli.chat.reports import dollars
from pillion.cli.terminal import count, in_session, print_json, print_table, warn
from pillion.commands.conversations import get_usage
from pillion.core.language import tr
from pillion.core.params import parse
from pillion_protocol.conversations import GetUsageParams, UsageTotal


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--by", choices=("day", "workspace", "model"), default="day", help="default: day")
    parser.add_argument("--days", type=count, metavar="N", help="only the last N days, today included")
    parser.add_argument("--json", action="store_true")


def run(arguments: argparse.Namespace) -> int:
    params = parse(GetUsageParams, {"by": arguments.by, "days": arguments.days})
    report = in_session(lambda session: get_usage(session, params))
    if arguments.json:
        print_json(report)
        return 0
    first = {"day": tr("Day"), "workspace": tr("Folder"), "model": tr("Model")}[params.by]
    print_table(
        (first, tr("Requests"), tr("Input"), tr("Cached"), tr("Output"), tr("Cost")),
        [*(_row(row.name or "-", row) for row in report.rows), _row(tr("Total"), report.total)],
    )
    if unpriced := report.total.unpriced_requests:
        warn(tr("Requests of no known price, which the cost leaves out: {count:,}.", count=unpriced))
    return 0


def _row(name: str, total: UsageTotal) -> tuple[str, ...]:
    cached = f"{total.cached_tokens / (total.input_tokens or 1):.0%}"
    cost = "-" if total.cost is None else dollars(total.cost) + "+" * bool(total.unpriced_requests)
    return name, f"{total.requests:,}", f"{total.input_tokens:,}", cached, f"{total.output_tokens:,}", cost
