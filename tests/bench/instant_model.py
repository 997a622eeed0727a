"""The mock model as a process of its own, so that it shares no interpreter lock with what times it.

The last marker in a request chooses the reply: 20,000 deltas for BULK, one and then silence for SLOW, and two for
PING or none. GET /v1/last gives the body of the last request.
"""

import functools
import sys

from tests.support.model import Handler, MockModel, Reply

PING, BULK, SLOW = "zzping", "zzbulk", "zzslow"


class _Handler(Handler):
    def do_GET(self):
        if not self.path.endswith("/last"):
            return super().do_GET()
        return self.send_whole(200, self.server.last.raw)


@functools.cache
def _reply(marker, path):
    if marker == SLOW:
        return Reply("Slow", ending="hang")
    deltas = [f"w{number} " for number in range(20_000)] if marker == BULK else ["Good", " answer."]
    return Reply(raw=Reply(deltas).chunks(path, 0))


def main():
    for path in ("/v1/chat/completions", "/v1/responses"):
        _reply(BULK, path)
    with MockModel() as model:

        def reply(request):
            del model.requests[:-1]
            return _reply(max((PING, BULK, SLOW), key=lambda marker: request.raw.rfind(marker.encode())), request.path)

        model.default, model.RequestHandlerClass = reply, _Handler
        print(model.url, flush=True)
        sys.stdin.read()


if __name__ == "__main__":
    main()
