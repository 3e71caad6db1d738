"""Reading deploy/, and finding where Kubernetes objects disagree with each other, which an API server accepts."""

import re
from pathlib import Path

import yaml

from placewise.settings import Settings

ROOT = Path(__file__).parents[2]
KUBERNETES = ROOT / "deploy/kubernetes"
COMPOSE = ROOT / "deploy/compose.yaml"

_DEFAULTS = {name: field.default for name, field in Settings.model_fields.items()}
GRPC_PORTS = {"gateway": _DEFAULTS["port"], "indexer": _DEFAULTS["indexer_port"], "triton": 8001, "milvus": 19530}
_TRITON_HTTP, _TRITON_METRICS = 8000, 8002


def load(text):
    return list(yaml.load_all(text, yaml.CSafeLoader))


def mappings(node):
    """Every mapping at any depth, also inside Kustomize's inline patches."""
    if isinstance(node, dict):
        yield node
        node = [load(value) if key == "patch" else value for key, value in node.items()]
    for child in node if isinstance(node, list) else ():
        yield from mappings(child)


def of_kind(objects, *kinds):
    return {each["metadata"]["name"]: each for each in objects if each["kind"] in kinds}


def dialled(environment):
    """The server and port of each address among the settings."""
    addresses = (value for name, value in environment.items() if name.endswith(("_ADDRESS", "_URI")))
    return {(host, int(port)) for each in addresses for host, port in re.findall(r"(\w+):(\d+)$", each)}


def disagreements(objects):
    workloads = of_kind(objects, "Deployment", "StatefulSet")
    pods = {name: each["spec"]["template"] for name, each in workloads.items()}
    settings = {name: value for each in of_kind(objects, "ConfigMap").values() for name, value in each["data"].items()}
    policies = [each["spec"] for each in objects if each["kind"] == "NetworkPolicy"]

    def selected(selector):
        return [name for name, pod in pods.items() if _matches(selector, pod["metadata"]["labels"])]

    def allows(pod, direction, peer, port):
        """A peer that is no pod of this namespace has a namespace of its name."""
        return any(
            {"port": port} in rule["ports"]
            and (
                peer in selected(each["podSelector"])
                if "podSelector" in each
                else each.get("namespaceSelector") == {"matchLabels": {"kubernetes.io/metadata.name": peer}}
            )
            for policy in policies
            if pod in selected(policy["podSelector"])
            for rule in policy.get(direction, ())
            for each in rule.get("to" if direction == "egress" else "from", ())
        )

    services = of_kind(objects, "Service")
    for name, service in services.items():
        if selected({"matchLabels": service["spec"]["selector"]}) != [name]:
            yield f"Service {name} selects other pods"
        if [each.get("targetPort", each["port"]) for each in service["spec"]["ports"]] != [GRPC_PORTS[name]]:
            yield f"Service {name} has another port than its server"
    for name, budget in of_kind(objects, "PodDisruptionBudget").items():
        if selected(budget["spec"]["selector"]) != [name]:
            yield f"PodDisruptionBudget {name} selects other pods"
    for name, autoscaler in of_kind(objects, "HorizontalPodAutoscaler").items():
        if autoscaler["spec"]["scaleTargetRef"]["name"] != name or "replicas" in workloads[name]["spec"]:
            yield f"HorizontalPodAutoscaler {name} does not decide the replicas of {name}"

    for name, pod in pods.items():
        [container] = pod["spec"]["containers"]
        if name == "triton":
            environment, health, metrics = {}, _TRITON_HTTP, _TRITON_METRICS
        else:
            environment = settings | {each["name"]: each.get("value", "") for each in container["env"]}
            health, metrics = (int(environment[f"PLACEWISE_{port}_PORT"]) for port in ("HEALTH", "METRICS"))
        ports = {each["name"]: each["containerPort"] for each in container["ports"]}
        if ports != {"grpc": GRPC_PORTS[name], "metrics": metrics}:
            yield f"{name} declares other ports than it listens on"
        probes = mappings([value for key, value in container.items() if key.endswith("Probe")])
        if {each["port"] for each in probes if "port" in each} != {health}:
            yield f"{name} is probed on another port than its health port"
        if pod["spec"].get("enableServiceLinks", True):
            yield f"{name} gets service links"
        for server, port in dialled(environment):
            if port != GRPC_PORTS.get(server) or server not in {*services, "milvus"}:
                yield f"{name} dials {server}:{port}, where nothing listens"
            if not allows(name, "egress", server, port):
                yield f"no policy lets {name} out to {server}"
            if server in pods and not allows(server, "ingress", name, port):
                yield f"no policy lets {name} in to {server}"


def _matches(selector, labels):
    return selector.get("matchLabels", {}).items() <= labels.items() and all(
        each["operator"] == "In" and labels.get(each["key"]) in each["values"]
        for each in selector.get("matchExpressions", ())
    )
