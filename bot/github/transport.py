"""One authenticated request, with its retries, redirects and rate limits.

gidgethub builds the addresses and headers. aiohttp sends them directly, because gidgethub's own request path buffers
logs, loses the bodies of refusals, turns a redirected POST into a GET and cannot tell a secondary limit from a 403.
"""

import asyncio
import re
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from email.utils import parsedate_to_datetime
from typing import Any, Protocol

import aiohttp
import msgspec
from cachetools import TTLCache
from gidgethub import sansio
from msgspec import Struct
from yarl import URL

from bot.github.clock import Clock
from bot.github.errors import RateLimited, Refused, Unavailable, refusal_of
from bot.github.limits import Limits, Spend
from bot.runtime import lease, metrics

API_VERSION = "2022-11-28"
_TIMEOUT = aiohttp.ClientTimeout(total=30, sock_connect=10, sock_read=15)
_DOWNLOAD_TIMEOUT = aiohttp.ClientTimeout(total=300, sock_connect=10, sock_read=15)
_RETRY_PAUSES = (0.1, 0.5)
# POSTs that are safe to retry, because a second one creates nothing.
_ADDS_ONCE = re.compile(r"POST .*/(?:reactions|issues/\d+/labels|git/refs)")
_MOST_ROUNDS = 6
_TOKEN_PAUSE = 5.0
_CONCURRENT_REQUESTS = 24  # GitHub allows 100
_CONCURRENT_LOGS = 16
_CONCURRENT_LARGE_LOGS = 2  # a reader that holds thousands of failures takes tens of megabytes
_CACHED_BYTES = 128 * 2**20  # counted as JSON; the decoded structs take about a tenth of that
_CACHED_SECONDS = 3600  # an ETag changes with the token, which lasts no longer


class Credentials(Protocol):
    @property
    def is_new(self) -> bool:
        """Whether the token was made so lately that GitHub may not know it everywhere yet."""

    async def token(self) -> str: ...

    def discard(self, token: str) -> None: ...


class Reply(Struct, frozen=True):
    status: int
    headers: Mapping[str, str]
    body: bytes
    next_page: str | None


class Cached(Struct, frozen=True):
    etag: str
    value: Any
    next_page: str | None
    size: int


class _ErrorBody(Struct):
    message: str = ""
    errors: Any = None


class Site:
    """github.com or an Enterprise Server, with the connections, clock and cache that all tokens share."""

    def __init__(self, session: aiohttp.ClientSession, api_url: str) -> None:
        self.session = session
        self.api_url = api_url.rstrip("/")
        self.graphql_url = self.api_url.removesuffix("/v3") + "/graphql"
        self.clock = Clock()
        self.cache: TTLCache[object, Cached, float] = TTLCache(
            _CACHED_BYTES, _CACHED_SECONDS, lambda: self.clock.now().timestamp(), lambda cached: cached.size
        )

    def owns(self, url: str) -> bool:
        return URL(url).origin() == URL(self.api_url).origin()


@asynccontextmanager
async def connect(api_url: str) -> AsyncIterator[Site]:
    # Each token has its own limit on connections, so that one installation cannot hold up another.
    connector = aiohttp.TCPConnector(limit=0)
    async with aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar()) as session:
        yield Site(session, api_url)


class Transport:
    def __init__(
        self, site: Site, credentials: Credentials, spend: Spend | None = None, *, caches: bool = True
    ) -> None:
        self.site = site
        self.caches = caches
        self.limits = Limits(site.clock, spend)
        self.log_slots = asyncio.Semaphore(_CONCURRENT_LOGS)
        self.large_log_slots = asyncio.Semaphore(_CONCURRENT_LARGE_LOGS)
        self._credentials = credentials
        self._slots = asyncio.Semaphore(_CONCURRENT_REQUESTS)

    async def request(
        self, method: str, url: str, body: object = None, *, etag: str | None = None, repeatable: bool | None = None
    ) -> Reply:
        """A 2xx or 304, or a redirect to another origin. Only what is safe to repeat is retried."""
        repeatable = method in ("GET", "PATCH", "DELETE") if repeatable is None else repeatable
        label = f"{method} {URL(url).path}"
        pauses = iter(_RETRY_PAUSES if repeatable or _ADDS_ONCE.fullmatch(label) else ())
        resource = "graphql" if url == self.site.graphql_url else "search" if "/search/issues" in label else "core"
        writes = method != "GET" and not (method == "POST" and repeatable)
        token_renewed = False
        for _ in range(_MOST_ROUNDS):
            await self.limits.admit(resource, writes)
            token = await self._credentials.token()
            try:
                reply = await self._exchange(method, url, body, token, etag)
            except Unavailable as error:
                if (pause := next(pauses, None)) is None:
                    raise Unavailable(f"{label}: {error}") from None
                await asyncio.sleep(pause)
                continue
            if reply.status in (301, 302, 307, 308) and "location" in reply.headers:
                url = str(URL(url, encoded=True).join(URL(reply.headers["location"], encoded=True)))
                if not self.site.owns(url):
                    return reply
            elif reply.status < 400:
                self.limits.note_success(resource, reply.status, reply.headers)
                return reply
            elif reply.status == 401 and not token_renewed:
                self._credentials.discard(token)
                token_renewed = True
            elif reply.status == 401 and self._credentials.is_new:
                raise Unavailable(f"{label}: GitHub does not accept the new token yet", _TOKEN_PAUSE)
            elif self.limits.note_refusal(resource, reply.status, reply.headers, _error_text(reply)) is None:
                needs = reply.headers.get("x-accepted-github-permissions", "")
                raise refusal_of(label, reply.status, _error_text(reply), needs, reply.body)
        raise RateLimited(f"{label}: still limited or redirected after {_MOST_ROUNDS} tries")

    async def download(self, url: str) -> AsyncGenerator[bytes, None]:
        """The chunks of a log or an artifact. GitHub redirects to storage that must not see the token."""
        reply = await self.request("GET", url)
        if reply.status == 200:
            yield reply.body
            return
        location = URL(reply.headers["location"], encoded=True)
        try:
            async with self._slots, self.site.session.get(location, timeout=_DOWNLOAD_TIMEOUT) as response:
                if response.status in (404, 410):
                    raise Refused(f"GET {URL(url).path}", response.status, "the storage has no such file")
                if response.status != 200:
                    raise Unavailable(f"GET {URL(url).path}: the storage answered {response.status}")
                async for chunk in response.content.iter_chunked(2**17):
                    yield chunk
        except (aiohttp.ClientError, TimeoutError) as error:
            # The error's own text would show the signed address.
            raise Unavailable(f"GET {URL(url).path}: {type(error).__name__}") from None

    async def _exchange(self, method: str, url: str, body: object, token: str, etag: str | None) -> Reply:
        if not self.site.owns(url):
            raise Refused(f"{method} {URL(url).host}", 400, "the address is not this GitHub's")
        headers = sansio.create_headers("checkup-bot", accept="application/vnd.github+json", jwt=token or None)
        headers["x-github-api-version"] = API_VERSION
        if etag:
            headers["if-none-match"] = etag
        if body is not None:
            headers["content-type"] = "application/json"
        data = None if body is None else msgspec.json.encode(body)
        try:
            async with self._slots:
                lease.check()
                async with self.site.session.request(
                    method, URL(url, encoded=True), headers=headers, data=data, allow_redirects=False, timeout=_TIMEOUT
                ) as response:
                    content = await response.read()
        except (aiohttp.ClientError, TimeoutError) as error:
            metrics.requests.labels(method, 0).inc()
            raise Unavailable(type(error).__name__) from None
        metrics.requests.labels(method, response.status).inc()
        if response.status >= 500:
            raise Unavailable(f"GitHub answered {response.status}")
        with suppress(KeyError, ValueError):
            self.site.clock.observe(parsedate_to_datetime(response.headers["date"]))
        following = response.links.get("next")
        return Reply(response.status, response.headers, content, str(following["url"]) if following else None)


def _error_text(reply: Reply) -> str:
    try:
        body = msgspec.json.decode(reply.body, type=_ErrorBody)
    except msgspec.DecodeError:
        return "no reason given"
    errors = body.errors if isinstance(body.errors, list) else [body.errors]
    details = [error.get("message") or error.get("code") if isinstance(error, dict) else error for error in errors]
    return ": ".join(str(part) for part in (body.message, *details) if part)
