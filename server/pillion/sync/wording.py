"""What sync tells people. It is worded when it is shown, since the windows of one home differ in language."""

from pillion.core.language import language, tr
from pillion.sync.memory import Stop, SyncMemory


def conflict_notice(scope: str) -> str:
    return tr(
        "The {scope} rules were changed both here and on another machine. Choose a version on the Rules "
        "page, or run `pillion rules sync`.",
        scope=scope,
    )


def stop_notice(stop: Stop) -> str:
    if stop == "erased":
        return tr(
            "Automatic sync is now off, because the copy on the backend was erased. "
            "Sync again to upload this machine's rules."
        )
    return tr(
        "Nothing was synced and automatic sync is off, because the token seems to be another account's than this "
        "machine has synced with. Put the right token back, or run `pillion rules sync switch-account`."
    )


def last_error(memory: SyncMemory) -> str | None:
    if memory.stop:
        return stop_notice(memory.stop)
    if memory.error and memory.error_language not in (None, language()):
        return tr("The last sync met a problem. Sync again to see which.")
    return memory.error
