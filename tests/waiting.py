import time

from placewise.errors import ServerError, UnavailableError


def eventually(condition, timeout_s=60):
    """Its first true result. Until the time is up, a server that is unavailable counts as not yet."""
    expires = time.monotonic() + timeout_s
    while time.monotonic() < expires:
        try:
            if result := condition():
                return result
        except (ServerError, UnavailableError) as error:
            if isinstance(error, ServerError) and error.code != "UNAVAILABLE":
                raise
        time.sleep(0.05)
    result = condition()
    assert result, f"still not so after {timeout_s} s"
    return result
