"""A language model behind an OpenAI-compatible API, asked for JSON of a given shape."""

import time
from random import random
from typing import TypeVar

import httpx
from pydantic import BaseModel, SecretStr

from placewise.errors import PlacewiseError

Reply = TypeVar("Reply", bound=BaseModel)

ATTEMPTS = 6
LONGEST_WAIT_S = 120.0
_TRY_AGAIN = {408, 409, 425, 429}


class NoReplyError(PlacewiseError):
    """Every attempt at one question failed. Other questions may still succeed."""


class ChatModel:
    def __init__(self, name: str, url: str, key: SecretStr | None = None, first_wait_s: float = 1.0) -> None:
        if not url.startswith(("http://", "https://")):
            raise PlacewiseError(f"{url!r} is not a URL such as http://127.0.0.1:8080/v1")
        self.name = name
        self._first_wait_s = first_wait_s
        headers = {"Authorization": f"Bearer {key.get_secret_value()}"} if key else {}
        self._http = httpx.Client(base_url=url, headers=headers, timeout=300)

    def ask(self, instructions: str, question: str, shape: type[Reply]) -> Reply:
        """Waits out rate limits and outages, and asks again after a malformed reply."""
        body = {
            "model": self.name,
            "messages": [{"role": "system", "content": instructions}, {"role": "user", "content": question}],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": shape.__name__, "schema": shape.model_json_schema()},
            },
        }
        wait_s = 0.0
        for attempt in range(ATTEMPTS):
            time.sleep(min(wait_s, LONGEST_WAIT_S))
            wait_s = self._first_wait_s * 2**attempt * (1 + random() / 2)
            try:
                response = self._http.post("chat/completions", json=body)
            except httpx.TransportError as error:
                problem = f"no answer ({error})"
                continue
            if response.status_code in _TRY_AGAIN or response.is_server_error:
                problem, asked = f"HTTP {response.status_code}", response.headers.get("Retry-After", "")
                wait_s = float(asked) if asked.isdecimal() else wait_s
            elif not response.is_success:
                raise PlacewiseError(
                    f"{self.name} refused with HTTP {response.status_code}: {response.text[:300]}\n"
                    "Check the URL, the model's name and the API key."
                )
            else:
                try:
                    return _parse(response, shape)
                except (ValueError, LookupError, TypeError, AttributeError):
                    problem, wait_s = "a malformed reply", 0.0
        raise NoReplyError(f"{self.name} gave {problem} at the last of {ATTEMPTS} attempts")


def _parse(response: httpx.Response, shape: type[Reply]) -> Reply:
    """Servers that ignore the schema let the model wrap its JSON in prose, a code fence or its reasoning."""
    text = response.json()["choices"][0]["message"]["content"].rpartition("</think>")[2]
    return shape.model_validate_json(text[text.index("{") : text.rindex("}") + 1])
