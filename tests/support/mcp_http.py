"""The scripted MCP server over streamable HTTP on loopback, with sessions, a key, or its own OAuth server."""

import base64
import hashlib
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.support.mcp_server import Script


class HttpServer(ThreadingHTTPServer):
    """With `tokens`, a request needs one of them, and OAuth hands out more."""

    daemon_threads = True

    def __init__(self, tokens=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.origin}/mcp"
        self.script = Script({}, lambda message: None)
        self.tokens = tokens
        self.sessions, self.challenges = set(), set()
        self.grants, self.headers_seen = [], []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def _send(self, status, body=None, **headers):
        data = b"" if body is None else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content_Type": "application/json", "Content_Length": len(data), **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(data)

    def do_DELETE(self):
        self._send(200)

    def do_GET(self):
        url, origin = urlsplit(self.path), self.server.origin
        query = dict(parse_qsl(url.query))
        if url.path.startswith("/.well-known/oauth-protected-resource"):
            self._send(200, {"resource": self.server.url, "authorization_servers": [origin]})
        elif url.path == "/.well-known/oauth-authorization-server":
            steps = {f"{step}_endpoint": f"{origin}/{step}" for step in ("authorization", "token", "registration")}
            ways = {"response_types_supported": ["code"], "code_challenge_methods_supported": ["S256"]}
            self._send(200, {"issuer": origin, **steps, **ways})
        elif url.path == "/authorization":
            self.server.challenges.add(query["code_challenge"])
            self._send(302, Location=f"{query['redirect_uri']}?{urlencode({'code': 'c', 'state': query['state']})}")
        else:
            self._send(405 if url.path == "/mcp" else 404)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if self.path == "/registration":
            self._send(201, {**json.loads(body), "client_id": "registered"})
        elif self.path == "/token":
            self._grant(dict(parse_qsl(body)))
        elif self.path == "/mcp":
            self._answer(json.loads(body))
        else:
            self._send(404)

    def _grant(self, form):
        proof = base64.urlsafe_b64encode(hashlib.sha256(form.get("code_verifier", "").encode()).digest())
        if proof.decode().rstrip("=") not in self.server.challenges and form.get("refresh_token") != "again":
            return self._send(400, {"error": "invalid_grant"})
        self.server.grants.append(form)
        self.server.tokens.add(token := os.urandom(12).hex())
        return self._send(200, {"access_token": token, "token_type": "Bearer", "refresh_token": "again"})

    def _answer(self, message):
        server, session = self.server, self.headers["Mcp-Session-Id"]
        server.headers_seen.append(self.headers)
        if server.tokens is not None and self.headers.get("Authorization", "")[7:] not in server.tokens:
            metadata = f"{server.origin}/.well-known/oauth-protected-resource/mcp"
            return self._send(401, WWW_Authenticate=f'Bearer resource_metadata="{metadata}"')
        if message.get("method") == "initialize":
            server.sessions.add(session := os.urandom(8).hex())
        if session not in server.sessions:
            return self._send(404)
        reply = server.script.reply(message)
        return self._send(200 if reply else 202, reply, Mcp_Session_Id=session)
