"""Fetch a file over a connection that may drop, from a server that may be busy."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import requests
from urllib3 import Retry
from urllib3.exceptions import InvalidHeader, MaxRetryError

from ..core.threads import Progress
from . import limits

# GEO has been seen to answer 403 under load.
RETRY = Retry(3, backoff_factor=1.5, status_forcelist=(403, 429, *range(500, 600)))
LONGEST_WAIT = 120  # seconds
_TIMEOUT = (10, 30)  # seconds to connect, and between two pieces


class NotThere(ValueError):
    pass


class NotFetched(ValueError):
    pass


def fetch(url: str, target: Path, is_whole: Callable[[], bool], progress: Progress) -> None:
    """A broken download goes on where it stopped, if the server allows that."""
    retry, held = RETRY, 0
    while True:
        wait, since = 0.0, {"Range": f"bytes={held}-"} if held else {}
        try:
            headers = {"Accept-Encoding": "identity"} | since
            with requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT) as reply:
                status, held = reply.status_code, 0
                if status in (200, 206):
                    _receive(reply, target, progress)
                    if is_whole():
                        return
                    cause = "the file came incomplete"
                elif retry.is_retry("GET", status) or status == 416:
                    cause = f"the server is busy or refuses (error {status})"
                    with suppress(InvalidHeader):
                        wait = retry.get_retry_after(reply.raw) or 0
                elif retry.history:
                    raise NotThere(f"error {status}")
                else:  # which at times passes, so it gets one more try
                    cause = f"error {status}"
        except requests.RequestException:
            cause, held = "the connection failed", target.stat().st_size if target.exists() else 0
        if wait > LONGEST_WAIT:
            raise NotFetched(f"the server asks to wait {wait / 60:.0f} minutes")
        try:
            retry = retry.increment("GET", url)
        except MaxRetryError:
            raise NotFetched(cause) from None
        until = time.monotonic() + (wait or retry.get_backoff_time())
        while time.monotonic() < until:
            progress(0)  # which is where a cancel is noticed
            time.sleep(0.05)


def _receive(reply: requests.Response, target: Path, progress: Progress) -> None:
    with target.open("ab" if reply.status_code == 206 else "wb") as file:
        size = int(reply.headers.get("Content-Length", 0))
        limits.check(size := size and size + file.tell(), limits.MAX_BYTES, "bytes")
        for piece in reply.iter_content(50_000):
            file.write(piece)
            limits.check(file.tell(), limits.MAX_BYTES, "bytes")
            # Without a stated size, the bar creeps toward its end.
            progress(min(file.tell() / (size or file.tell() + 10_000_000), 1))
