"""A language model behind an OpenAI-compatible API, asked for JSON of a given shape."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.pool import ThreadPool
from random import random
from typing import TypeVar

import httpx
from pydantic import BaseModel, SecretStr
from rich.progress import Progress

from placewise.errors import PlacewiseError
from placewise.terminal import VISIBLE

Reply = TypeVar("Reply", bound=BaseModel)
Item = TypeVar("Item")
Result = TypeVar("Result")

ATTEMPTS = 6
GIVE_UP_AFTER = 10  # items that fail in a row: the fault is the endpoint's
LONGEST_WAIT_S = 120.0
_TRY_AGAIN = {408, 409, 425, 429}
_BAD_QUESTION = {400, 413, 422}  # such as a content filter, or a question too long for the model


class NoReplyError(PlacewiseError):
    """One question got no usable reply. Other questions may still succeed."""


class ChatModel:
    """Safe across threads. Without a temperature, the server chooses."""

    def __init__(
        self,
        name: str,
        url: str,
        key: SecretStr | None = None,
        temperature: float | None = None,
        first_wait_s: float = 1.0,
    ) -> None:
        self.name = name
        self._decoding = {} if temperature is None else {"temperature": temperature}
        self._first_wait_s = first_wait_s
        self._key = key.get_secret_value().strip() if key else ""
        if not re.fullmatch(r"[!-~]*", self._key):  # the HTTP library's own complaint would quote the key
            raise PlacewiseError("the API key holds a space, a line break or a character that is not ASCII")
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        self._http = httpx.Client(base_url=_checked(url), headers=headers, timeout=httpx.Timeout(300, connect=10))

    def request(self, instructions: str, question: str, shape: type[BaseModel]) -> dict[str, object]:
        return {
            "model": self.name,
            "messages": [{"role": "system", "content": instructions}, {"role": "user", "content": question}],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": shape.__name__, "schema": shape.model_json_schema()},
            },
            **self._decoding,
        }

    def ask(self, instructions: str, question: str, shape: type[Reply]) -> Reply:
        """Waits out rate limits and outages, and asks again after a malformed reply."""
        body, wait_s = self.request(instructions, question, shape), 0.0
        for attempt in range(ATTEMPTS):
            time.sleep(min(wait_s, LONGEST_WAIT_S))
            wait_s = self._first_wait_s * 2**attempt * (1 + random() / 2)
            try:
                response = self._http.post("chat/completions", json=body)
            except httpx.RequestError as error:
                problem, unreachable = f"no answer ({self._quoted(str(error))})", isinstance(error, httpx.ConnectError)
                continue
            unreachable = False
            if response.is_success:
                try:
                    return self._parse(response, shape)
                except (ValueError, LookupError, TypeError, AttributeError):
                    problem, wait_s = "a malformed reply", 0.0
                    continue
            problem = f"HTTP {response.status_code}: {self._quoted(response.text)}"
            if response.status_code in _BAD_QUESTION:
                raise NoReplyError(f"{self.name} refused with {problem}")
            if response.status_code not in _TRY_AGAIN and not response.is_server_error:
                raise PlacewiseError(f"{self.name} refused with {problem}\nCheck the URL, the model and the API key.")
            asked = response.headers.get("Retry-After", "")
            wait_s = float(asked) if asked.isdecimal() else wait_s
        if unreachable:
            raise PlacewiseError(f"{self.name} gave {problem}. Check the URL, and that its server is running.")
        raise NoReplyError(f"{self.name} gave {problem} at the last of {ATTEMPTS} attempts")

    def _parse(self, response: httpx.Response, shape: type[Reply]) -> Reply:
        """Servers that ignore the schema let the model wrap its JSON in prose, a code fence or its reasoning."""
        message = response.json()["choices"][0]["message"]
        if message.get("refusal"):
            raise NoReplyError(f"{self.name} declined to answer: {self._quoted(message['refusal'])}")
        text = message["content"].rpartition("</think>")[2]
        return shape.model_validate_json(text[text.index("{") : text.rindex("}") + 1])

    def _quoted(self, text: str) -> str:
        """Some servers repeat the key that they refuse."""
        return (text.replace(self._key, "[key]") if self._key else text)[:300].translate(VISIBLE)


def ask_each(
    ask: Callable[[Item], Result], items: Sequence[Item], concurrency: int, progress: Progress, description: str
) -> Iterator[tuple[Item, Result]]:
    """In order of completion. An item that gets no reply is reported and left out."""

    def attempt(item: Item) -> tuple[Item, Result] | NoReplyError:
        try:
            return item, ask(item)
        except NoReplyError as error:
            return error

    failed_in_a_row = 0
    # Unlike an executor's, this pool's threads do not hold up an interrupted command until their requests end.
    with ThreadPool(concurrency) as pool:
        for outcome in progress.track(pool.imap_unordered(attempt, items), len(items), description=description):
            if isinstance(outcome, NoReplyError):
                progress.console.print(str(outcome), markup=False, emoji=False, highlight=False)
                if (failed_in_a_row := failed_in_a_row + 1) == GIVE_UP_AFTER:
                    return
            else:
                failed_in_a_row = 0
                yield outcome


def _checked(url: str) -> httpx.URL:
    problem = "the API's URL must look like http://127.0.0.1:8080/v1"
    try:
        parsed = httpx.URL(url)
    except httpx.InvalidURL as error:
        raise PlacewiseError(problem) from error
    if parsed.scheme not in ("http", "https") or not parsed.host:
        raise PlacewiseError(problem)
    return parsed
