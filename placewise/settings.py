"""Settings, each read from the environment variable PLACEWISE_<NAME> unless a flag sets it."""

from pathlib import Path
from typing import Literal

from platformdirs import user_data_path
from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="PLACEWISE_", env_ignore_empty=True)

    home: Path = Field(default_factory=lambda: user_data_path("placewise"))
    host: str = "127.0.0.1"
    port: int = Field(default=50051, ge=0, le=65535)
    handler_threads: int = Field(default=8, ge=1)
    rerank_model: Path | None = None  # a folder from `placewise train reranker`; the shipped model if unset
    rerank_threads: int | None = Field(default=None, ge=1)  # for one call; the cores, up to four, if unset
    shutdown_grace_s: float = Field(default=10.0, ge=0)
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    llm_key: SecretStr | None = None
    judge_temperature: float = Field(default=0.0, ge=0)  # some models accept only 1
    verifier_key: SecretStr | None = None
