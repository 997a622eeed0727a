"""Short ways to ask a sidecar what a turn would send."""

from pathlib import Path


class Previewed:
    def __init__(self, preview):
        self.system, self.receipt = preview["system"], preview["receipt"]
        self.tools = [tool["name"] for tool in preview["tools"]]
        self.warnings = [warning["message"] for warning in preview["warnings"]]

    def reasons(self, kind="project"):
        return {entry["name"]: entry["reason"] for entry in self.receipt if entry["kind"] == kind}

    def sent(self, kind="project"):
        return [entry["name"] for entry in self.receipt if entry["kind"] == kind and entry["applied"]]

    def order(self, *texts):
        return sorted(texts, key=self.system.index)


def preview(sidecar, *files, text="hi", **params):
    """The files need not exist."""
    attached = [{"uri": Path(file).as_uri(), "text": "attached"} for file in files]
    return Previewed(sidecar.call("previewRequest", text=text, files=attached, **params))


def headed(header, body="Body."):
    return f"---\n{header}\n---\n{body}\n"
