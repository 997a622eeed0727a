"""Checks a table of config.toml against the subject that owns it."""

from pillion.backend.settings import BackendTable
from pillion.core.settings import Settings
from pillion.providers.setup import check_providers
from pillion.records.settings import RecordsTable
from pillion.rules.settings import RulesTable, ScopeTable
from pillion.tools.settings import ToolSettings


def check_settings(settings: Settings, key: str) -> None:
    """`key` is one of the file's top-level keys. Raises NotConfigured."""
    match key:
        case "model" | "providers":
            check_providers(settings)
        case "rules":
            settings.resolve_path(settings.table(RulesTable, key).path)
        case "scopes":
            settings.tables(ScopeTable, key)
        case "tools":
            settings.table(ToolSettings, key)
        case "backend":
            settings.table(BackendTable, key)
        case "records":
            settings.resolve_path(settings.table(RecordsTable, key).database_path)
            _ = settings.timezone
