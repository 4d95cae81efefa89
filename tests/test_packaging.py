import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).resolve().parents[1]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
PACKAGES = PYPROJECT["tool"]["mypy"]["packages"]
EXTRAS = ["pretrained", "server"]


def requirements(*extras):
    project = PYPROJECT["project"]
    lines = [
        *project["dependencies"],
        *PYPROJECT["dependency-groups"]["kenlm"],
        *(line for extra in extras for line in project["optional-dependencies"][extra]),
    ]
    return {canonicalize_name(each.name): each.specifier for each in map(Requirement, lines)}


def imported_modules():
    for path in (path for package in PACKAGES for path in (ROOT / package).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module


def test_every_imported_library_is_declared():
    declared, distributions = requirements(*EXTRAS).keys(), packages_distributions()
    libraries = (
        {module.split(".")[0] for module in imported_modules()} - sys.stdlib_module_names - {*PACKAGES}
    )
    assert not [
        name
        for name in libraries
        if declared.isdisjoint(map(canonicalize_name, distributions.get(name, [name])))
    ]


@pytest.mark.parametrize(("lock", "extras"), [("dev", [*EXTRAS, "dev"]), ("docker", EXTRAS)])
def test_the_locks_are_up_to_date(lock, extras):
    pins = dict(re.findall(r"^(\S+)==(\S+)$", (ROOT / f"requirements/{lock}.txt").read_text(), re.MULTILINE))
    stale = [
        name
        for name, allowed in requirements(*extras).items()
        if name not in pins or pins[name] not in allowed
    ]
    assert not stale, "Run requirements/update."


def test_the_docker_build_gets_every_package():
    assert {f"!{package}" for package in PACKAGES} <= set((ROOT / ".dockerignore").read_text().split())


def test_the_server_and_the_scheduler_are_published_on_loopback_only():
    ports = re.findall(r"ports:.*", (ROOT / "docker/compose.yaml").read_text())
    assert ports == ['ports: ["127.0.0.1:5000:5000"]', 'ports: ["127.0.0.1:8082:8082"]']
