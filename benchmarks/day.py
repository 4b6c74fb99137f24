"""A simulated day at PyTorch's scale: requests, writes, memory, and whether every final comment is right.

One repository gets 40 commits and 160 pushes with 72,000 jobs (benchmarks/traffic.py). A job takes 3 to 150 minutes and
sends four webhooks; a failed one has a log of 200 kB. Nobody gives commands. A real server process with default
settings works against the sandbox, which enforces GitHub's primary and secondary limits. The sandbox's clock moves a
minute at a time, and waits after each step until nothing is due, so deferred work is never hurried but a minute's news
arrives together. Every window of an hour is counted, not only those that start on the hour. Memory is the server's peak
RSS.
"""

import asyncio
import bisect
import sqlite3
import time
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import func, select

from benchmarks.harness import options, serving, show
from benchmarks.traffic import Traffic, is_right
from bot.db.database import Database, opened
from bot.queue import schedule
from bot.sandbox.github import GitHub
from bot.sandbox.github_state import Exchange
from bot.sandbox.observe import observe

_AFTERMATH = 2  # minutes that the server gets after the last job


@dataclass(frozen=True)
class Figures:
    traffic: Traffic
    wrong: list[int]
    requests: list[Exchange]
    cpu_seconds: float
    megabytes: float
    stored_megabytes: float


async def simulate(postgres: str | None, hours: float, pushes: int = 1, width: int = 1) -> Figures:
    """Above PyTorch's scale GitHub's limits are lifted, so that they do not put off work."""
    lifted = pushes * width > 1
    environment = {"WRITES_A_MINUTE": "0", "WRITES_AN_HOUR": "0"} if lifted else {}
    async with GitHub() as github, serving(github, postgres, **environment) as served:
        github.limits.secondary = not lifted
        github.limits.primary["core"] *= 100 if lifted else 1
        repo = github.repository()
        github.install(repo)
        with opened(served.database_url) as database:
            await _next_minute(github, database)
            idle_cpu, empty = served.cpu_seconds, await stored_bytes(database)
            traffic = Traffic(repo, hours, pushes, width)
            while not traffic.is_over:
                traffic.play_minute()
                await _next_minute(github, database)
                if hours > 1 and traffic.minute % 60 == 0:
                    counted = sum(one.counted and one.time > github.time() - 3600 for one in github.requests)
                    print(
                        f"Hour {traffic.minute // 60}: {counted} requests, {served.peak_megabytes:.0f} MB", flush=True
                    )
            for _ in range(_AFTERMATH):
                await _next_minute(github, database)
            stored = (await stored_bytes(database) - empty) / 1e6
        heads = traffic.heads.items()
        wrong = [pr for pr, head in heads if not is_right(observe(repo, pr), repo.pull(pr).head, head.verdicts)]
        return Figures(traffic, wrong, github.requests, served.cpu_seconds - idle_cpu, served.peak_megabytes, stored)


async def _next_minute(github: GitHub, database: Database) -> None:
    # The time that the work took is part of the minute.
    github.advance(60 - github.time() % 60)
    # The server learns the time from GitHub's answers. This makes it ask, outside the installation's allowance.
    github.webhooks.add("installation_target", {})
    while True:
        await github.webhooks.deliver()
        busy = await schedule.is_busy(database, datetime.fromtimestamp(github.time() - 2, UTC))
        if not busy and not github.webhooks.queue:
            return
        await asyncio.sleep(0.01)


async def stored_bytes(database: Database) -> int:
    """With the task queue."""
    if not database.is_sqlite:
        return await database.run(
            lambda sql: sql.scalar(select(func.pg_database_size(func.current_database()))), writing=False
        )
    return sum(map(_sqlite_size, (database.url.database, database.tasks_url.database)))


def _sqlite_size(path: str) -> int:
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()[
            0
        ]


def busiest_hour(times: list[float]) -> int:
    return max((bisect.bisect_left(times, start + 3600) - index for index, start in enumerate(times)), default=0)


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--hours", type=float, default=24, help="for how long pushes arrive")
    given, started = parser.parse_args(), time.perf_counter()
    day = asyncio.run(simulate(given.postgres, given.hours))
    traffic, counted = day.traffic, [request for request in day.requests if request.counted]
    print(
        f"{traffic.jobs} jobs, {traffic.failures} set to fail, {len(traffic.heads)} pull requests; "
        f"{len(counted)} counted requests of {len(day.requests)}; {day.cpu_seconds:.0f} s of the server's CPU, "
        f"{day.stored_megabytes:.1f} MB stored; {time.perf_counter() - started:.0f} s in all"
    )
    show(f"Wrong final comments{day.wrong or ''}", len(day.wrong), 0)
    show("Counted requests for each job", len(counted) / traffic.jobs, 0.5)
    show("Requests in the busiest hour", busiest_hour([request.time for request in counted]), 5000)
    show("Writes in the busiest hour", busiest_hour([request.time for request in day.requests if request.wrote]), 500)
    show("Requests refused for a limit", sum(request.status in (403, 429) for request in day.requests), 0)
    show("Peak memory", day.megabytes, 300, " MB")


if __name__ == "__main__":
    main()
