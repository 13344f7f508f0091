"""The client and the core can be installed without the server."""

import sys
import tomllib
from importlib.metadata import packages_distributions

import grimp
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.conftest import ROOT

WHOLE, CLIENT = (
    tomllib.loads((folder / "pyproject.toml").read_text())["project"] for folder in (ROOT, ROOT / "libs")
)


def test_the_client_is_a_part_of_the_whole():
    assert (CLIENT["version"], CLIENT["requires-python"]) == (WHOLE["version"], WHOLE["requires-python"])
    assert set(CLIENT["dependencies"]) <= set(WHOLE["dependencies"])


def test_the_client_declares_what_it_imports():
    graph = grimp.build_graph("edgewise", "edgewise_core", include_external_packages=True, cache_dir=None)
    imported = {module.partition(".")[0] for module in graph.modules}
    libraries = imported - sys.stdlib_module_names - {"edgewise", "edgewise_core", "pydantic_core"}
    distributions = packages_distributions()
    needed = {canonicalize_name(distributions[library][0]) for library in libraries}
    assert needed <= {Requirement(each).name for each in CLIENT["dependencies"]}
