"""A scripted MCP server on stdio that shares no code with the SDK. Its one argument is its faults, as JSON."""

import json
import os
import queue
import subprocess
import sys
import threading
import time

TOOLS = ["echo", "sleep", "die", "big", "grow", "environment", "pid", "fail", "picture"]
_STUBBORN = "import signal, time; signal.signal(signal.SIGTERM, signal.SIG_IGN); time.sleep(600)"


class Script:
    def __init__(self, options, send):
        self.options = options
        self.send = send
        self.cancelled = []
        self.answers = queue.Queue()
        plain = {"description": "A scripted tool.", "inputSchema": {"type": "object", "properties": {}}}
        tools = options.get("tools", TOOLS)
        self.tools = [{"name": tool, **plain} if isinstance(tool, str) else tool for tool in tools]

    def reply(self, message):
        method, params = message.get("method"), message.get("params") or {}
        answer = {"jsonrpc": "2.0", "id": message.get("id")}
        if method == "notifications/cancelled":
            self.cancelled.append(params["requestId"])
        if method is None:
            self.answers.put(message)
        if "id" not in message or method is None:
            return None
        if method == "initialize":
            info = {"name": "scripted", "version": "1"}
            capabilities = {"tools": {"listChanged": True}}
            result = {"protocolVersion": "2025-06-18", "capabilities": capabilities, "serverInfo": info}
        elif method == "tools/list":
            start, size = int(params.get("cursor", 0)), self.options.get("page", 10_000)
            more = start + size < len(self.tools)
            cursor = str(start + size) if more else self.options.get("last_cursor")
            result = {"tools": self.tools[start : start + size], **({"nextCursor": cursor} if cursor else {})}
        elif method == "tools/call" and params["name"] != "fail":
            result = self.call(params["name"], params.get("arguments") or {})
        else:
            return answer | {"error": {"code": -32601, "message": "the scripted server will not"}}
        return answer | {"result": result}

    def call(self, name, arguments):
        text = json.dumps([self.options.get("label"), name, arguments, *self.cancelled], ensure_ascii=False)
        if name == "sleep":
            time.sleep(arguments["seconds"])
        elif name == "die":
            print("out of luck", file=sys.stderr, flush=True)
            os._exit(7)
        elif name == "big":
            text = "".join(f"{number:09}\n" for number in range(200_000))
        elif name == "sized":
            text = "字" * (arguments["bytes"] // 6)
        elif name == "grow":
            self.tools.append({"name": "grown", "inputSchema": {"type": "object"}})
            self.send({"jsonrpc": "2.0", "method": "notifications/tools/list_changed"})
        elif name == "environment":
            text = json.dumps({"env": dict(os.environ), "cwd": os.getcwd(), "argv": sys.argv[2:]})
        elif name == "endless":
            while True:
                os.write(1, b"x" * 65536)
        elif name == "ask":
            question = {"message": "Go on?", "requestedSchema": {"type": "object", "properties": {}}}
            self.send({"jsonrpc": "2.0", "id": "q", "method": "elicitation/create", "params": question})
            text = self.answers.get()["result"]["action"]
        elif name == "pid":
            text = str(os.getpid())
        elif name == "picture":
            return {"content": [{"type": "image", "mimeType": "image/png", "data": "AAAA" * 1000}]}
        return {"content": [{"type": "text", "text": text}]}


def main(options):
    writing = threading.Lock()

    def send(message):
        with writing:
            noise = "a log line\n{not json}\n[1]\n" if options.get("chatty") else ""
            sys.stdout.buffer.write(f"{noise}{json.dumps(message)}\n".encode())
            sys.stdout.flush()

    def answer(line):
        if reply := script.reply(json.loads(line)):
            send(reply)

    if "pids" in options:
        family = [subprocess.Popen([sys.executable, "-c", _STUBBORN], start_new_session=new) for new in (False, True)]
        with open(options["pids"], "w") as file:
            print(os.getpid(), *(child.pid for child in family), file=file)
    sys.stderr.write("noise\n" * options.get("flood", 0))
    while "gate" in options and not os.path.exists(options["gate"]):
        time.sleep(0.02)
    script = Script(options, send)
    for line in sys.stdin.buffer:
        threading.Thread(target=answer, args=(line,), daemon=True).start()
    time.sleep(options.get("linger", 0))


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
