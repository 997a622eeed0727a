"""The mock model as a process of its own, so that it shares no interpreter lock with what times it.

The message "bulk" gets 20,000 deltas, "slow" one delta and then silence, and any other two. GET /v1/last gives
the body of the last request.
"""

import sys

from tests.support.model import Handler, MockModel, Reply

PATH = "/v1/chat/completions"


class _Handler(Handler):
    def do_GET(self):
        if not self.path.endswith("/last"):
            return super().do_GET()
        return self.send_whole(200, self.server.last.raw)


def main():
    special = {
        b'"bulk"}]': Reply(raw=Reply([f"w{number} " for number in range(20_000)]).chunks(PATH, 0)),
        b'"slow"}]': Reply("Slow", ending="hang"),
    }
    usual = Reply(raw=Reply(["Good", " answer."]).chunks(PATH, 0))
    with MockModel() as model:

        def reply(request):
            del model.requests[:-1]
            return next((reply for ending, reply in special.items() if ending in request.raw), usual)

        model.default, model.RequestHandlerClass = reply, _Handler
        print(model.url, flush=True)
        sys.stdin.read()


if __name__ == "__main__":
    main()
