"""What a user gets from a wheel or a git URL, outside the checkout. The git URL sees only what is committed."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
REQUEST = {
    "query": "flat tire",
    "candidates": [{"id": "a", "categories": ["Bakery"]}, {"id": "b", "categories": ["Tire shop"]}],
}


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", folder, ROOT], check=True)
    return {"wheel": next(folder.glob("*.whl")), "git": f"git+{ROOT.as_uri()}"}


@pytest.mark.parametrize("python", os.environ["TEST_PYTHONS"].split())
@pytest.mark.parametrize("package", ["wheel", "git"])
def test_a_clean_install_answers_without_torch(packages, package, python, tmp_path):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment["PLACEWISE_HOME"] = str(tmp_path / "home")

    def run(*command, stdin=""):
        return subprocess.run(
            command, cwd=tmp_path, env=environment, input=stdin, stdout=subprocess.PIPE, text=True, check=True
        ).stdout

    run(python, "-m", "venv", "venv")
    run("venv/bin/pip", "install", "--quiet", "--no-compile", packages[package])
    assert "torch" not in run("venv/bin/pip", "list")
    assert "metro:4930956" in run("venv/bin/placewise", "standardize", "greater boston")
    ranking = json.loads(run("venv/bin/placewise", "rerank", "--input", "-", "--json", stdin=json.dumps(REQUEST)))
    assert [result["id"] for result in ranking["results"]] == ["b", "a"]
