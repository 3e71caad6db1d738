"""What deploy/ asks of the product exists in it. Needs no Kubernetes tool."""

import json
import re
import tomllib

import pytest
import typer

from placewise.settings import Settings
from placewise_app.cli import app
from tests.deploy.manifests import (
    COMPOSE,
    GRPC_PORTS,
    KUBERNETES,
    ROOT,
    dialled,
    disagreements,
    load,
    mappings,
)

TEXTS = {str(path.relative_to(KUBERNETES)): path.read_text() for path in sorted(KUBERNETES.rglob("*.yaml"))}
MAPPINGS = list(mappings([load(text) for text in TEXTS.values()]))
SERVICES = load(COMPOSE.read_text())[0]["services"]
OUR_SERVICES = {name: service for name, service in SERVICES.items() if "build" in service}
DOCKERFILE = (ROOT / "deploy/Dockerfile").read_text()


def instruction(name):
    [arguments] = re.findall(rf"^{name} (.*)", DOCKERFILE, re.MULTILINE)
    return arguments


def assignments(words):
    return [tuple(word.split("=", 1)) for word in words]


def unpatched(texts):
    """The base's and every component's objects and settings together."""
    objects = []
    for name, text in texts.items():
        if name.endswith("kustomization.yaml"):
            for each in load(text)[0].get("configMapGenerator", ()):
                data = dict(assignments(each["literals"]))
                objects.append({"kind": "ConfigMap", "metadata": {"name": name}, "data": data})
        elif name.startswith(("base", "components")) and not name.endswith("-patch.yaml"):
            objects += load(text)
    return objects


def test_every_setting_exists():
    texts = [*TEXTS.values(), COMPOSE.read_text(), DOCKERFILE, (ROOT / "docs/deployment.md").read_text()]
    named = {name.lower() for text in texts for name in re.findall(r"PLACEWISE_(\w+)", text)}
    assert "storage" in named
    assert named - Settings.model_fields.keys() == set()


@pytest.mark.parametrize(
    ("name", "value"),
    sorted(
        {
            *assignments(word for each in MAPPINGS for word in each.get("literals", ())),
            *((each["name"], each["value"]) for each in MAPPINGS if each.keys() == {"name", "value"}),
            *(pair for service in OUR_SERVICES.values() for pair in service.get("environment", {}).items()),
            *assignments(word for word in instruction("ENV").split() if not word.startswith("PATH=")),
        }
    ),
)
def test_every_value_is_valid(name, value, monkeypatch):
    monkeypatch.setenv(name, __file__ if value.startswith("/tls/") else value)  # a certificate must exist
    assert name.removeprefix("PLACEWISE_").lower() in Settings().model_fields_set


@pytest.mark.parametrize(
    "words",
    [each["args"] for each in MAPPINGS if "args" in each and each["name"] != "triton"]
    + [service["command"] for service in OUR_SERVICES.values()],
    ids=" ".join,
)
def test_every_command_parses(words):
    command, words = typer.main.get_command(app), list(words)
    while hasattr(command, "commands"):
        command = command.commands[words.pop(0)]
    assert command.make_context("placewise", words).args == []


def test_the_image_holds_what_the_wheel_needs():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    sent = set(re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE))
    packaged = {path.split("/")[0] for path in project["tool"]["hatch"]["build"]["targets"]["wheel"]["only-include"]}
    assert sent == {*packaged, "pyproject.toml", project["project"]["readme"]}
    assert re.findall(r"/source\[(.*)\]", DOCKERFILE)[0] in project["project"]["optional-dependencies"]
    assert json.loads(instruction("ENTRYPOINT")) == list(project["project"]["scripts"])
    assert instruction("EXPOSE") == "{gateway} {indexer}".format(**GRPC_PORTS)
    users = {f"{each['runAsUser']}:{each['runAsGroup']}" for each in MAPPINGS if "runAsUser" in each}
    assert users == {instruction("USER")}


def test_compose_dials_real_ports_and_publishes_on_loopback():
    for name, service in SERVICES.items():
        assert dialled(service.get("environment", {})) <= {(each, GRPC_PORTS.get(each)) for each in SERVICES}
        for published in service.get("ports", ()):
            assert published == f"127.0.0.1:{GRPC_PORTS[name]}:{GRPC_PORTS[name]}"


def test_only_the_indexer_holds_the_admin_token():
    assert [name for name, text in TEXTS.items() if "admin-token" in text] == ["base/indexer.yaml"]
    assert [name for name, service in SERVICES.items() if "ADMIN_TOKEN" in str(service)] == ["indexer"]


def test_the_objects_agree():
    assert list(disagreements(unpatched(TEXTS))) == []


@pytest.mark.parametrize(
    ("file", "right", "wrong", "problem"),
    [
        ("base/gateway.yaml", "grpc, port: 50051", "grpc, port: 50050", "Service gateway has another port"),
        ("base/gateway.yaml", "indexer:50052", "indexer:50051", "where nothing listens"),
        ("base/gateway.yaml", "  strategy:", "  replicas: 2\n  strategy:", "does not decide the replicas"),
        ("base/indexer.yaml", "selector: {app.kubernetes.io/name", "selector: {app", "Service indexer selects"),
        ("base/kustomization.yaml", "HEALTH_PORT=50053", "HEALTH_PORT=50054", "probed on another port"),
        ("base/kustomization.yaml", "METRICS_PORT=9090", "METRICS_PORT=9091", "declares other ports"),
        ("components/triton/network.yaml", "[gateway, indexer]}]\n      ports", "[gateway]}]\n      ports", "in to"),
        ("components/milvus/network.yaml", "name: milvus}", "name: default}", "out to milvus"),
    ],
)
def test_a_disagreement_is_found(file, right, wrong, problem):
    assert problem in "\n".join(disagreements(unpatched(TEXTS | {file: TEXTS[file].replace(right, wrong)})))
