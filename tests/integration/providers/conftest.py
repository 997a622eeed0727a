import pytest


@pytest.fixture
def start(spawn, model, home, write, workspace):
    """A sidecar on a strict vendor, set up in config.toml. The workspace has notes.txt."""

    def start_on(vendor, settings="", name="p", **env):
        model.vendor = vendor
        table = f"[providers.{name}]\nkind = '{vendor.kind}'\nbase_url = '{model.url}'\nmodel = '{vendor.model}'\n"
        write(home / "config.toml", f"model = '{name}'\n{table}{settings}")
        write(workspace / "notes.txt", "The gate code is 4711.\n")
        return spawn(env)

    return start_on
