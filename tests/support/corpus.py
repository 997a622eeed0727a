"""Other people's recorded streams and rule files, read from beside the project when they are there."""

import json

import pytest

from tests.support.environment import CORPUS


def read_corpus(name):
    path = CORPUS / name
    if not path.exists():
        pytest.skip(f"the corpus file {name} is not beside the project")
    return [json.loads(line) for line in path.read_bytes().splitlines()]
