"""deploy/ through the real kubectl, kube-apiserver and docker-compose. No container runs."""

import os
import re
import secrets
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
import trustme
import yaml

from deploy.local.server import HOST, Server, free_port
from tests.deploy.manifests import COMPOSE, KUBERNETES, ROOT, disagreements, load, mappings, of_kind

VARIANTS = [
    ("base",),
    ("base", "s3", "tls"),
    ("overlays/cpu",),
    ("overlays/cpu", "s3", "mutual-tls"),
    ("overlays/gpu",),
    ("overlays/gpu", "tls"),
]
each_variant = pytest.mark.parametrize("variant", VARIANTS, ids="+".join)


def run(*command, stdin="", **environment):
    environment = {"PATH": os.environ["PATH"], **environment}
    return subprocess.run(command, input=stdin, capture_output=True, text=True, env=environment, check=False)


def output(done):
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def tools():
    done = subprocess.run([ROOT / "scripts/install_tools.sh"], capture_output=True, text=True, check=False)
    return Path(output(done).strip())


@pytest.fixture(scope="module")
def rendered(tools, tmp_path_factory):
    """Each variant as the user's own overlay would list it."""

    def render(base, *components):
        folder = tmp_path_factory.mktemp("overlay")
        source = Path(os.path.relpath(KUBERNETES, folder))
        overlay = {
            "namespace": "placewise",
            "resources": [str(source / base)],
            "components": [str(source / "components" / name) for name in components],
        }
        if "s3" in components:
            storage = {"name": "settings", "behavior": "merge", "literals": ["PLACEWISE_STORAGE=s3://bucket/prefix"]}
            overlay["configMapGenerator"] = [storage]
        (folder / "kustomization.yaml").write_text(yaml.safe_dump(overlay))
        return output(run(tools / "kubectl", "kustomize", "--warnings-as-errors", folder))

    return {variant: render(*variant) for variant in VARIANTS}


@pytest.fixture(scope="module")
def dry_run(tools, tmp_path_factory):
    """Against an API server on loopback, to which setup/ has been applied."""
    folder, token, authority = tmp_path_factory.mktemp("cluster"), secrets.token_hex(), trustme.CA()
    identity, ca, tokens = folder / "server.pem", folder / "ca.pem", folder / "tokens.csv"
    authority.issue_cert(HOST).private_key_and_cert_chain_pem.write_to_path(identity)
    authority.cert_pem.write_to_path(ca)
    tokens.write_text(f"{token},test,test,system:masters\n")
    etcd_port, port = free_port(), free_port()
    etcd_url, url = f"http://{HOST}:{etcd_port}", f"https://{HOST}:{port}"

    def kubectl(*arguments, stdin=""):
        connection = f"--server={url}", f"--certificate-authority={ca}", f"--token={token}"
        return run(tools / "kubectl", *connection, "--warnings-as-errors", *arguments, stdin=stdin, HOME=str(folder))

    etcd = [
        *(tools / "etcd", f"--data-dir={folder}/etcd", f"--listen-peer-urls=http://{HOST}:{free_port()}"),
        *(f"--listen-client-urls={etcd_url}", f"--advertise-client-urls={etcd_url}"),
    ]
    api = [
        *(tools / "kube-apiserver", f"--etcd-servers={etcd_url}", "--endpoint-reconciler-type=none"),
        *(f"--bind-address={HOST}", f"--advertise-address={HOST}", f"--secure-port={port}"),
        *(f"--tls-cert-file={identity}", f"--tls-private-key-file={identity}", f"--token-auth-file={tokens}"),
        *(f"--service-account-key-file={identity}", f"--service-account-signing-key-file={identity}"),
        *(f"--service-account-issuer={url}", "--service-cluster-ip-range=10.0.0.0/24", "--authorization-mode=RBAC"),
    ]
    with ExitStack() as stack:
        for server in (
            Server("etcd", etcd_port, etcd, folder / "etcd.log", lambda _: True),  # the API server waits for it
            Server("kube-apiserver", port, api, folder / "api.log", lambda _: kubectl("get", "--raw=/readyz").stdout),
        ):
            stack.callback(server.stop, 0)
            server.start()
            server.wait_until_ready(180)
        output(kubectl("apply", "--filename", KUBERNETES / "setup"))
        yield lambda text: kubectl("apply", "--dry-run=server", "--filename=-", stdin=text)


def test_the_variants_cover_every_folder():
    folders = {path.parent.name for path in KUBERNETES.rglob("kustomization.yaml")}
    assert folders == {Path(name).name for variant in VARIANTS for name in variant} | {"triton", "milvus"}


@each_variant
def test_the_api_server_accepts(variant, rendered, dry_run):
    assert output(dry_run(rendered[variant])).count("created (server dry run)") == len(load(rendered[variant]))


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        ("readinessProbe:", "readynessProbe:", "unknown field"),
        ("mountPath: /tmp\n          name: tmp", "mountPath: /tmp\n          name: temp", 'Not found: "temp"'),
        ("runAsNonRoot: true", "runAsNonRoot: false", 'would violate PodSecurity "restricted'),
    ],
)
def test_the_api_server_rejects(right, wrong, complaint, rendered, dry_run):
    done = dry_run(rendered["base",].replace(right, wrong))
    assert done.returncode != 0
    assert complaint in done.stderr


@each_variant
def test_the_rendered_objects_agree(variant, rendered):
    assert list(disagreements(load(rendered[variant]))) == []


@each_variant
def test_every_path_is_on_a_volume_that_exists(variant, rendered):
    objects = load(rendered[variant])
    [(name, settings)] = of_kind(objects, "ConfigMap").items()
    claims = of_kind(load((KUBERNETES / "setup/volumes.yaml").read_text()), "PersistentVolumeClaim")
    assert {each["claimName"] for each in mappings(objects) if "claimName" in each} <= claims.keys()
    assert {each["configMapRef"]["name"] for each in mappings(objects) if "configMapRef" in each} == {name}
    for container in (each for each in mappings(objects) if "image" in each):
        words = container["args"] + ([*settings["data"].values(), "/data/home"] if "envFrom" in container else [])
        used = {root for word in words for root in re.findall(r"(?:^|=|file://)(/\w+)/", word)}
        assert used <= {mount["mountPath"] for mount in container["volumeMounts"]}, container["name"]


def test_the_overlays_export_for_the_processors_that_triton_gets(rendered):
    def containers(overlay):
        return {each["name"]: each for each in mappings(load(rendered[overlay,])) if "image" in each}

    cpu, gpu = containers("overlays/cpu"), containers("overlays/gpu")
    assert {"--cpu", f"--instances={cpu['triton']['resources']['requests']['cpu']}"} <= set(cpu["export"]["args"])
    assert "--cpu" not in gpu["export"]["args"]
    assert gpu["triton"]["resources"]["limits"]["nvidia.com/gpu"] == 1


def test_compose_is_valid_and_has_no_default_secret(tools):
    command = tools / "docker-compose", "--file", COMPOSE, "--env-file", os.devnull, "config"
    given = dict.fromkeys(("PLACEWISE_ADMIN_TOKEN", "PLACEWISE_WATCH_TOKEN", "MILVUS_PASSWORD"), "secret")
    build = load(output(run(*command, **given)))[0]["services"]["gateway"]["build"]
    assert Path(build["context"], build["dockerfile"]).is_file()
    for missing in given:
        assert f"required variable {missing}" in run(*command, **given | {missing: ""}).stderr
