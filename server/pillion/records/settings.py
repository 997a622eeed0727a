"""The [records] table of config.toml."""

from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path
from typing import Annotated

from pydantic import Field, StrictBool

from pillion.core.home import Home
from pillion.core.settings import Table

Weight = Annotated[float, Field(gt=0, allow_inf_nan=False, strict=True)]


class RecordsTable(Table):
    # Read by `Settings.timezone`, since every turn needs it.
    timezone: str | None = None
    database_path: Annotated[str, Field(pattern=r"^[^\x00]+$")] = "personal.db"
    enable_daily_review: StrictBool = True
    enable_weekly_review: StrictBool = True
    search_title_weight: Weight = 5
    search_tag_weight: Weight = 3
    search_body_weight: Weight = 1


@dataclass(frozen=True)
class Options:
    home: Home
    path: Path
    zone: tzinfo
    # Title, tags, body.
    weights: tuple[float, float, float]


def read_options(home: Home) -> Options:
    settings = home.settings()
    table = settings.table(RecordsTable, "records")
    weights = (table.search_title_weight, table.search_tag_weight, table.search_body_weight)
    return Options(home, settings.resolve_path(table.database_path), settings.timezone, weights)
