"""Retries for the clients that lack them: Ollama's has none, and OpenRouter's none after a rate limit."""

import asyncio
import time
from collections.abc import AsyncGenerator, Generator
from itertools import count

import httpx

LONGEST_WAIT = 60


class Retries(httpx.Auth):
    """Sends a key, and repeats a request that got a 429 or a 5xx.

    An auth flow is httpx's way to send a request again. A transport of our own would turn off its proxy settings.
    """

    def __init__(self, retries: int, key: str | None) -> None:
        self.retries = retries
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}

    def sync_auth_flow(self, request: httpx.Request) -> Generator[httpx.Request, httpx.Response, None]:
        request.headers.update(self._headers)
        for attempt in count():
            if (wait := self._wait((yield request), attempt)) is None:
                return
            time.sleep(wait)

    async def async_auth_flow(self, request: httpx.Request) -> AsyncGenerator[httpx.Request, httpx.Response]:
        request.headers.update(self._headers)
        for attempt in count():
            if (wait := self._wait((yield request), attempt)) is None:
                return
            await asyncio.sleep(wait)

    def _wait(self, response: httpx.Response, attempt: int) -> float | None:
        """Seconds until the next attempt, or None if there is to be none."""
        if attempt >= self.retries or not (response.status_code == 429 or response.is_server_error):
            return None
        asked = response.headers.get("Retry-After", "")
        return min(float(asked) if asked.replace(".", "", 1).isdecimal() else 0.5 * 2**attempt, LONGEST_WAIT)
