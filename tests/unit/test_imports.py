"""What the source imports: all of it is declared, and none of it runs in a circle."""

import graphlib
import importlib.metadata
import sys
import tomllib

import grimp
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.environment import ROOT

PACKAGES = ("pillion", "pillion_protocol", "pillion_client")
# Loaded by another library, when it is there.
NEVER_IMPORTED = {"cryptography", "psycopg", "sniffio", "tzdata", "websockets"}


@pytest.fixture(scope="module")
def graph():
    return grimp.build_graph(*PACKAGES, include_external_packages=True, cache_dir=None)


def test_the_dependencies_are_exactly_what_is_imported(graph):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [line for name, lines in project["optional-dependencies"].items() if name != "dev" for line in lines]
    declared = {canonicalize_name(Requirement(line).name) for line in project["dependencies"] + extras}
    outside = {module for module in graph.modules if "." not in module} - {*PACKAGES, *sys.stdlib_module_names}
    owners = importlib.metadata.packages_distributions()
    imported = {canonicalize_name(owners[module][0]) for module in outside}
    assert imported | NEVER_IMPORTED == declared


@pytest.mark.skipif((sys.platform, sys.version_info[:2]) != ("linux", (3, 11)), reason="others take more, or fewer")
def test_the_pins_are_exactly_what_an_install_takes():
    pins = [Requirement(line) for line in (ROOT / "constraints.txt").read_text().splitlines()]
    assert all(not pin.url and [part.operator for part in pin.specifier] == ["=="] for pin in pins)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    waiting = [(line, "") for line in project["dependencies"] + extras["postgres"] + extras["dev"]]
    taken = set()
    while waiting:
        line, extra = waiting.pop()
        need = Requirement(line)
        if not need.marker or need.marker.evaluate({"extra": extra}):
            for name, wanted in {(canonicalize_name(need.name), each) for each in ("", *need.extras)} - taken:
                taken.add((name, wanted))
                waiting += [(below, wanted) for below in importlib.metadata.requires(name) or ()]
    assert {canonicalize_name(pin.name) for pin in pins} == {name for name, _ in taken}


def test_no_import_runs_in_a_circle(graph):
    """Not even one that stands in a function, or is for types alone."""
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) > 300
