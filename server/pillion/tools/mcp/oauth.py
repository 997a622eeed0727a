"""OAuth for remote servers. The SDK runs the flow; its tokens are kept in home, under the server's URL."""

from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from mcp.client.oauth import FileOAuthStore, OAuthApp, RegisteredClient, ServerSettings, UserAuth, authorize_in_browser

from pillion.core.errors import NotConfigured
from pillion.core.language import tr
from pillion.tools.mcp.config import ServerEntry
from pillion.tools.mcp.transports import http_client

TOKEN_FOLDER = "oauth"
OpenUrl = Callable[[str], Awaitable[object]]


def user_auth(entry: ServerEntry, home: Path, open_url: OpenUrl | None) -> UserAuth:
    """Without `open_url`, stored tokens are used and refreshed, and no browser is ever opened."""
    url, settings = entry.url or "", ServerSettings()
    if given := entry.oauth:
        client = None
        if given.client_id:
            if not given.issuer:
                raise NotConfigured(tr("oauth.clientId needs oauth.issuer"))
            client = RegisteredClient(issuer=given.issuer, client_id=given.client_id, client_secret=given.client_secret)
        settings = ServerSettings(
            client=client,
            issuer=None if client else given.issuer,
            scopes=given.scopes,
            redirect_uri=given.redirect_uri,
            allow_fixed_redirect_uri=bool(client and given.redirect_uri),
        )
    app = OAuthApp(
        "Pillion",
        store=FileOAuthStore(home / TOKEN_FOLDER, encryption_key=None),
        authorization_handler=open_url and partial(authorize_in_browser, open_url=open_url),
        server_settings={url: settings},
        http_client_factory=partial(http_client, url),
    )
    return app.auth(url, user_id="local")
