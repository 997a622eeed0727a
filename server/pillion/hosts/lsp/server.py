"""One client's LSP lifecycle, in front of the table of commands."""

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcInvalidRequest, JsonRpcServerNotInitialized

from pillion import commands
from pillion.app.application import App
from pillion.app.session import Session
from pillion.commands.generated import METHODS
from pillion.core.errors import InvalidInput
from pillion.core.language import speaking
from pillion.core.params import parse
from pillion.core.workspace import path_of
from pillion.hosts.engine import Connection, Handler, Transport
from pillion.hosts.lsp.client import LspClient
from pillion.hosts.lsp.diagnostics import RuleDiagnostics
from pillion.hosts.lsp.documents import Documents
from pillion.hosts.lsp.params import DidChangeFolders, DocumentEvent, ExecuteCommand, Initialize
from pillion_protocol import __version__
from pillion_protocol.base import Json
from pillion_protocol.chat import Host

COMMAND_PREFIX = "pillion."
_CAPABILITIES = {
    "textDocumentSync": {"openClose": True, "change": lsp.TextDocumentSyncKind.Incremental, "save": True},
    "executeCommandProvider": {"commands": [COMMAND_PREFIX + method for method in METHODS]},
    "workspace": {"workspaceFolders": {"supported": True, "changeNotifications": True}},
    "experimental": {"pillion": {"version": __version__}},
}


class LspServer:
    """`open_app` takes the home that the client offers. With `default_folders`, `initialize` is optional."""

    def __init__(
        self,
        transport: Transport,
        open_app: Callable[[str | None], App],
        on_exit: Callable[[], None],
        default_folders: tuple[Path, ...] = (),
    ) -> None:
        self.connection = Connection(transport, self._find_handler)
        self.session: Session | None = None
        self.editor_process: int | None = None
        self.shut_down = False
        self._open_app = open_app
        self._on_exit = on_exit
        self._default_folders = default_folders
        self._documents = Documents()
        self._lifecycle: dict[str, Handler] = {
            lsp.INITIALIZE: self.initialize,
            lsp.SHUTDOWN: self._shutdown,
            lsp.EXIT: self._exit,
            lsp.WORKSPACE_EXECUTE_COMMAND: self._execute_command,
            lsp.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS: self._change_folders,
            lsp.TEXT_DOCUMENT_DID_OPEN: partial(self._document_event, self._documents.open),
            lsp.TEXT_DOCUMENT_DID_CHANGE: partial(self._document_event, self._documents.change),
            lsp.TEXT_DOCUMENT_DID_SAVE: partial(self._document_event, self._documents.save),
            lsp.TEXT_DOCUMENT_DID_CLOSE: partial(self._document_event, self._documents.close),
        }

    def _find_handler(self, method: str) -> Handler | None:
        return partial(self._run, method) if method in METHODS else self._lifecycle.get(method)

    def _ready(self) -> Session:
        if self.shut_down:
            raise JsonRpcInvalidRequest("The server has been shut down.")
        if self.session is None:
            raise JsonRpcServerNotInitialized("Send `initialize` first.")
        return self.session

    async def _run(self, method: str, params: object) -> Json:
        if self.session is None and self._default_folders:
            await self.initialize(None)
        return await commands.run(self._ready(), method, params)

    async def initialize(self, raw: object) -> Json:
        if self.session:
            raise JsonRpcInvalidRequest("`initialize` may be sent only once.")
        params = parse(Initialize, raw)
        home = params.initialization_options.get("home")
        if not isinstance(home, str | None):
            raise InvalidInput("Invalid params. initializationOptions.home: it must be a path.")
        named = params.initialization_options.get("host")
        host = None if named is None else parse(Host, named, "forbid")
        uris = [folder.uri for folder in params.workspace_folders or ()] or [params.root_uri or params.root_path or ""]
        folders = tuple(filter(None, map(path_of, uris))) or self._default_folders
        self.editor_process = params.process_id
        app = self._open_app(home and str(path_of(home) or home))
        client = LspClient(self.connection, params.capabilities, self._documents)
        client_name = params.client_info.name if params.client_info else ""
        self.session = Session(app, client, folders, params.locale, host, client_name)
        async with self.session.order.admit():
            await app.start_watching()
        return {"capabilities": _CAPABILITIES, "serverInfo": {"name": "pillion", "version": __version__}}

    async def _shutdown(self, params: object) -> None:
        self.shut_down = True
        await self.connection.finish()

    async def _exit(self, params: object) -> None:
        self._on_exit()

    async def _execute_command(self, raw: object) -> Json:
        params = parse(ExecuteCommand, raw)
        method = params.command.removeprefix(COMMAND_PREFIX)
        if method == params.command or method not in METHODS:
            raise InvalidInput(f"There is no command {params.command[:200]}.")
        return await self._run(method, params.arguments[0] if params.arguments else None)

    async def _change_folders(self, raw: object) -> None:
        event, workspace = parse(DidChangeFolders, raw).event, self._ready().workspace
        removed = {path.resolve() for folder in event.removed if (path := path_of(folder.uri))}
        added = filter(None, (path_of(folder.uri) for folder in event.added))
        workspace.set_folders([*(root for root in workspace.roots if root not in removed), *added])

    async def _document_event(self, apply: Callable[[DocumentEvent], None], raw: Any) -> None:
        session, event = self._ready(), parse(DocumentEvent, raw)
        apply(event)
        with speaking(session.locale):
            await self._diagnostics.refresh(event.text_document.uri)

    @cached_property
    def _diagnostics(self) -> RuleDiagnostics:

        return RuleDiagnostics(self._ready(), self.connection, self._documents)

    async def close(self, grace: float = 0) -> None:
        await self.connection.finish(grace)
        if self.session:
            await self.session.close()
