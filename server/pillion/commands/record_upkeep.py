"""The personal records as a whole: import, export, backup, erasing, sharing and the index by meaning."""

import asyncio
import base64
import contextlib
import itertools
import os
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from pillion.app.session import Session
from pillion.commands import blocking
from pillion.core.errors import InvalidInput, NotConfigured, NotFound
from pillion.core.files import write_atomic
from pillion.core.language import tr
from pillion.core.threads import finish_in_thread
from pillion.records import upkeep
from pillion.records.export_files import export_file
from pillion.records.file import Progress
from pillion.records.importing import import_file
from pillion.records.kinds import KINDS, RELATION
from pillion.records.meaning import index
from pillion.records.meaning.model import DOWNLOAD_BYTES, NAME
from pillion.records.privacy import CONSENT_TOPIC
from pillion.records.store import RecordStore, open_store
from pillion.records.text_sources import Hints
from pillion_protocol.base import Empty
from pillion_protocol.records import (
    BackUpRecordsParams,
    ExportRecordsParams,
    ImportRecordsParams,
    IndexRecordsParams,
    PurgeRecordsParams,
    RecordIndex,
    RecordsBackedUp,
    RecordsExported,
    RecordSharing,
    RecordsImported,
    RecordsPurged,
    RevokeRecordSharingParams,
)

T = TypeVar("T")


async def _with_progress(session: Session, title: str, work: Callable[[Progress], T]) -> T:
    """On a thread. A cancel stops the work at its next report."""
    loop, cancelled = asyncio.get_running_loop(), threading.Event()
    async with session.client.progress(title) as report:

        def progress(share: float) -> None:
            if cancelled.is_set():
                raise asyncio.CancelledError
            loop.call_soon_threadsafe(report, share, "")

        try:
            result = await asyncio.to_thread(work, progress)
        finally:
            cancelled.set()
        report(1, "")
        return result


async def _on_store(session: Session, title: str, work: Callable[[RecordStore, Progress], T]) -> T:
    def opened(progress: Progress) -> T:
        with open_store(session.home) as store:
            return work(store, progress)

    return await _with_progress(session, title, opened)


def _path(written: str) -> Path:
    if "\0" in written or not (path := Path(os.path.expanduser(written))).is_absolute():
        raise InvalidInput(tr("{path} is not an absolute path.", path=written))
    return path


def _records_in(counts: dict[str, int]) -> int:
    return sum(counts.values()) - counts.get(RELATION, 0)


async def import_records(session: Session, params: ImportRecordsParams) -> RecordsImported:
    """Add all of a file's records, or none. It can be undone."""

    def work(store: RecordStore, progress: Progress) -> RecordsImported:
        with contextlib.ExitStack() as cleanup:
            if params.content is None:
                source = _path(params.path)
            else:
                folder = cleanup.enter_context(tempfile.TemporaryDirectory())
                source = Path(folder, Path(params.path.replace("\0", "")).name or "records")
                write_atomic(source, _decoded(params.content))
            added, skipped, change = import_file(store, source, progress, Hints(params.type, params.date_order))
        return RecordsImported(imported=_records_in(added), skipped=skipped, types=added, change=change)

    imported = await _on_store(session, tr("Importing"), work)
    await asyncio.to_thread(session.app.records.meaning.catch_up)
    return imported


def _decoded(content: str) -> bytes:
    try:
        return base64.b64decode(content, validate=True)
    except ValueError:
        raise InvalidInput(tr("The file's content is not base64.")) from None


def _new_download(store: RecordStore, ending: str) -> Path:
    import platformdirs

    folder, stem = platformdirs.user_downloads_path(), f"pillion-records-{store.today}"
    names = (f"{stem}-{number}.{ending}" if number > 1 else f"{stem}.{ending}" for number in itertools.count(1))
    return next(folder / name for name in names if not os.path.lexists(folder / name))


async def export_records(session: Session, params: ExportRecordsParams) -> RecordsExported:
    """Write the records to a file. It replaces only an earlier export."""
    kinds = [kind for kind in KINDS.values() if kind.name in (params.types or KINDS)]

    def work(store: RecordStore, progress: Progress) -> RecordsExported:
        target = _path(params.path) if params.path else _new_download(store, params.format or "jsonl")
        counts = export_file(store, target, params.format, kinds, progress, replace=params.replace)
        return RecordsExported(exported=_records_in(counts), types=counts, path=str(target))

    return await _on_store(session, tr("Exporting"), work)


async def back_up_records(session: Session, params: BackUpRecordsParams) -> RecordsBackedUp:
    """Copy the database to a new file, safely while it is in use."""
    target = _path(params.path) if params.path else None
    path = await _on_store(session, tr("Backing up"), lambda store, progress: upkeep.back_up(store, target, progress))
    return RecordsBackedUp(path=str(path))


async def purge_records(session: Session, params: PurgeRecordsParams) -> RecordsPurged:
    """Erase for good, from the disk too."""
    if (params.type is None) != (params.id is None):
        raise InvalidInput(tr("Give both a type and an id, or neither."))
    target = (KINDS[params.type], params.id or "") if params.type else None
    erased = await _on_store(session, tr("Erasing"), lambda store, progress: upkeep.purge(store, target, progress))
    return RecordsPurged(erased=erased)


@blocking
def get_record_sharing(session: Session, params: Empty) -> RecordSharing:
    """The remote providers that the user has let see stored records."""
    return RecordSharing(addresses=sorted(session.home.preferences.all(CONSENT_TOPIC)))


async def revoke_record_sharing(session: Session, params: RevokeRecordSharingParams) -> RecordSharing:
    """Ask again before records go to this provider."""

    def revoke() -> None:
        if not session.home.preferences.get(CONSENT_TOPIC, params.address):
            raise NotFound(tr("Records are not shared with {address}.", address=params.address))
        session.home.preferences.remove(CONSENT_TOPIC, params.address)

    await finish_in_thread(revoke)
    return await get_record_sharing(session, Empty())


async def get_record_index(session: Session, params: Empty) -> RecordIndex:
    """Whether search goes by meaning too, and how far the indexing is."""
    meaning = session.app.records.meaning
    is_on, records, waiting = await session.app.records.run(index.state_of, writes=False)
    return RecordIndex(
        enabled=is_on and meaning.has_model,
        records=records,
        waiting=waiting,
        download_bytes=0 if meaning.has_model else DOWNLOAD_BYTES,
        problem=meaning.problem,
    )


async def index_records(session: Session, params: IndexRecordsParams) -> RecordIndex:
    """Fetch the embedding model, if the user agrees, and index every record. New ones then follow by themselves."""
    meaning = session.app.records.meaning
    if params.enabled:
        index.require_runtime()
    if params.enabled and not meaning.has_model:
        question = tr(
            "Download {model} ({size} MB) from huggingface.co? It runs on this machine, and no record leaves it.",
            model=NAME,
            size=DOWNLOAD_BYTES // 10**6,
        )
        if not await session.client.confirm_download(question):
            raise NotConfigured(tr("Nothing was downloaded. Search goes by words alone."))
        await _with_progress(session, tr("Downloading {name}", name=NAME.partition("/")[2]), meaning.fetch_model)
    await session.app.records.run(lambda store: index.switch(store, on=params.enabled), writes=True)
    if params.enabled:
        await _with_progress(session, tr("Indexing records"), meaning.index_all)
    return await get_record_index(session, Empty())
