"""Typed clients, blocking and asyncio. Importing them loads only grpcio and protobuf."""

from placewise.channels import Tls
from placewise.client.asynchronous import AsyncClient
from placewise.client.blocking import Client
from placewise.client.messages import BATCH_SIZE, standardize_request

__all__ = ["BATCH_SIZE", "AsyncClient", "Client", "Tls", "standardize_request"]
