"""Settings, each read from the environment variable PLACEWISE_<NAME> unless a flag sets it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from platformdirs import user_data_path
from pydantic import AfterValidator, BeforeValidator, Field, FilePath, SecretStr
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

if TYPE_CHECKING:
    from placewise.channels import Tls

Port = Annotated[int, Field(ge=0, le=65535)]
Words = Annotated[list[str], NoDecode, BeforeValidator(lambda text: text.split() if isinstance(text, str) else text)]


def reveal(secret: SecretStr | None) -> str:
    """Without the line break that a secret's file often ends in."""
    return secret.get_secret_value().strip() if secret else ""


def _ascii(token: SecretStr) -> SecretStr:
    if not (reveal(token).isascii() and reveal(token).isprintable()):
        raise ValueError("a token travels in a header, so it must be printable ASCII")
    return token


Token = Annotated[SecretStr, AfterValidator(_ascii)]


class Settings(BaseSettings):
    """docs/configuration.md describes each."""

    model_config = SettingsConfigDict(env_prefix="PLACEWISE_", env_ignore_empty=True)

    home: Path = Field(default_factory=lambda: user_data_path("placewise"))
    storage: str | None = None  # an fsspec URL that the indexer copies its home to, and gateways copy from

    # Every server
    host: str = "127.0.0.1"
    health_port: Port | None = None  # health checks alone, without TLS, for Kubernetes's probes
    metrics_port: Port | None = None
    shutdown_grace_s: float = Field(default=10.0, ge=0)
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    tls_cert: FilePath | None = None  # this process's identity, as a server and as a client
    tls_key: FilePath | None = None
    tls_ca: FilePath | None = None  # that servers' certificates are checked against
    tls_client_ca: FilePath | None = None  # with it, clients need a certificate
    admin_token: Token | None = None
    watch_token: Token | None = None  # good for WatchChanges alone

    # The gateway
    port: Port = 50051
    workers: int | None = Field(default=None, ge=1)  # processes; the cores, up to eight, if unset
    handler_threads: int = Field(default=8, ge=1)
    max_waiting_calls: int = Field(default=128, ge=0)
    rerank_model: Path | None = None  # a folder from `placewise train reranker`; the shipped model if unset
    rerank_threads: int | None = Field(default=None, ge=1)  # for one call; the cores, up to four, if unset
    indexer_address: str | None = None
    poll_interval_s: float = Field(default=0.5, gt=0)

    # The indexer
    indexer_port: Port = 50052
    sources: Words = []
    refresh_interval_h: float = Field(default=168, ge=0)  # 0 turns the schedule off
    gate_size_change: float = Field(default=0.2, ge=0)
    gate_phrases: FilePath | None = None
    gate_accuracy_drop: float = Field(default=0.01, ge=0)
    keep_releases: int = Field(default=3, ge=1)
    prune_grace_h: float = Field(default=24, ge=0)

    # Platform mode: each address replaces the in-process implementation
    triton_address: str | None = None
    triton_tls: bool = False
    milvus_uri: str | None = None
    milvus_token: SecretStr | None = None
    milvus_prefix: str = Field(default="placewise", pattern=r"^[A-Za-z]\w{0,99}$")
    backend_timeout_s: float = Field(default=2.0, gt=0)  # for one request to Triton or Milvus

    # Training and evaluation
    llm_key: SecretStr | None = None
    judge_temperature: float = Field(default=0.0, ge=0)  # some models accept only 1
    verifier_key: SecretStr | None = None

    @property
    def has_backends(self) -> bool:
        return bool(self.triton_address or self.milvus_uri)

    def tls_files(self) -> "Tls":
        from placewise.channels import Tls

        return Tls(self.tls_ca, self.tls_cert, self.tls_key)

    def client_tls(self) -> "Tls | None":
        """For calls to Placewise's own servers."""
        return self.tls_files() if self.tls_ca or self.tls_cert else None
