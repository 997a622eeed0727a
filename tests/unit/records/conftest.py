import json

import pytest

from pillion.core.errors import PillionError
from pillion.core.home import Home
from pillion.records.actions import perform
from pillion.records.catalogue import BY_NAME
from pillion.records.importing import import_file
from pillion.records.settings import read_options
from pillion.records.store import open_store
from tests.support.records import Records, write_lines


@pytest.fixture
def store(home):
    with open_store(Home(home)) as opened:
        yield opened


@pytest.fixture
def records(store):
    """The tools on a store in this process, with results as `callTool` gives them."""

    def call_tool(name, arguments):
        try:
            store.options = read_options(store.options.home)
            outcome = perform(store, BY_NAME[name], arguments)
        except PillionError as error:
            return {"isError": True, "text": str(error), "data": {"kind": error.kind, **error.data}}
        return {"isError": False, "data": json.loads(json.dumps(outcome.data))}

    return Records(call_tool)


@pytest.fixture
def load(store, tmp_path):
    """Imports (type, row) pairs."""
    return lambda *rows: import_file(store, write_lines(tmp_path / "load.jsonl", rows))
