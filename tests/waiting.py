import time
from contextlib import suppress

from placewise.errors import UnavailableError


def eventually(condition, timeout_s=60):
    """Its first true result. Until the time is up, UnavailableError counts as not yet."""
    expires = time.monotonic() + timeout_s
    while time.monotonic() < expires:
        with suppress(UnavailableError):
            if result := condition():
                return result
        time.sleep(0.05)
    result = condition()
    assert result, f"still not so after {timeout_s} s"
    return result
