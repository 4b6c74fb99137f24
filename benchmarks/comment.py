"""How soon a failure reaches the comment, and what a large pull request costs.

Delay: `checkup serve` runs in its own process with default settings, and the sandbox adds 100 ms to every request.
Twenty pull requests of 30 jobs, each from its own commit of main, have one job fail with a 1 MB log. Main fails too on
every other commit, and its passing logs are as long. The clock runs from the failure's webhook to the comment that
names the test.

Cost: a pull request's 300 jobs in 10 workflows are queued, run and end one by one over a simulated hour; 5 fail. The
server shares the process so that its clock can be moved. It sweeps and defers work as it does in service. Every request
of the hour counts, the sweeps' too, except those answered with 304 and those for a token. Progress takes one write of
the comment a minute, however many jobs there are, so the comment's writes have a target of their own.
"""

import asyncio
import random
import sys
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from benchmarks.harness import percentile, quiet, serving, show, until
from bot.queue import schedule
from bot.sandbox.github import GitHub
from bot.sandbox.repository import Repository
from bot.sandbox.stage import Stage

PULLS = 20
WRITE_BUDGET = {"writes_a_minute": 80, "writes_an_hour": 500}  # the server's default, which a `Stage` lifts
HOUR = 3600
WORKFLOWS = [f"Suite {number}" for number in range(10)]
JOBS = [f"test ({number}, 30, linux.large)" for number in range(1, 31)]
PASSING_LINES = "tests/test_other.py::test_something_else PASSED\n" * 13_000


def failing(name: str, test: str) -> dict[str, Any]:
    failure = f"FAILED tests/test_io.py::{test} - AssertionError: assert 3 == 4"
    return {"name": name, "log": f"{PASSING_LINES}{failure}\n===== 1 failed, 13000 passed in 61.20s ====="}


def all_jobs(result: str) -> list[dict[str, Any]]:
    jobs: list[dict[str, Any]] = [{"name": name, "result": result} for name in JOBS]
    passed = f"{PASSING_LINES}===== 13001 passed in 61.20s ====="
    return [job | {"log": passed} for job in jobs] if result == "success" else jobs


async def delays() -> list[float]:
    async with GitHub() as github, serving(github):
        repo = github.repository()
        github.install(repo)
        await quiet(github)
        for number in range(1, PULLS + 1):
            repo.commit(f"c{number}")
            repo.run(f"c{number}", [failing(JOBS[0], f"test_{number}_")] if number % 2 else all_jobs("success"))
            repo.open(number)
            repo.run(f"pr{number}", all_jobs("running"))
        await quiet(github, 5)
        github.advance(90)  # past the minute whose writes the setting-up has spent
        github.latency = 0.1
        return [await delay(repo, number) for number in range(1, PULLS + 1)]


async def delay(repo: Repository, number: int) -> float:
    test = f"test_{number}_"
    repo.finish(f"pr{number}", [failing(JOBS[0], test)])
    return await until(lambda: any(test in comment.body for comment in repo.pull(number).comments))


def timetable() -> list[tuple[float, str, dict[str, Any]]]:
    """When each job starts and ends."""
    dice = random.Random(0)
    jobs = [(workflow, name) for workflow in WORKFLOWS for name in JOBS]
    failures = dice.sample(jobs, 5)
    events = []
    for workflow, name in jobs:
        start = dice.uniform(10, HOUR * 0.8)
        ending = failing(name, "test_read") if (workflow, name) in failures else {"name": name}
        events.append((start, workflow, {"name": name, "result": "running"}))
        events.append((dice.uniform(start + 30, min(start + 1200, HOUR)), workflow, ending))
    return sorted(events, key=lambda event: event[0])


async def do_what_is_due(stage: Stage) -> None:
    server, github = stage.server, stage.github
    server.clock.observe(datetime.fromtimestamp(github.time(), UTC))
    while True:
        await github.webhooks.deliver()
        server.scheduler.wake()
        if not (await schedule.is_busy(server.database, server.clock.now()) or github.webhooks.queue):
            return
        await asyncio.sleep(0.005)


async def simulated_until(stage: Stage, holds: Callable[[], object], step: float = 2) -> float:
    """The seconds that it took on GitHub's clock, which moves a step whenever nothing is due; an hour at most."""
    started = stage.github.time()
    await do_what_is_due(stage)
    while not holds() and stage.github.time() - started < HOUR:
        stage.github.advance(step)
        await do_what_is_due(stage)
    return stage.github.time() - started


async def cost() -> tuple[Counter[str], int, int]:
    """The counted requests by route, the comment writes, and the writes of one more refresh."""
    text = "name: {}\non: [push, pull_request]\njobs: {{test: {{strategy: {{fail-fast: false, matrix: {{}}}}}}}}\n"
    files = {f".github/workflows/suite-{number}.yml": text.format(name) for number, name in enumerate(WORKFLOWS)}
    async with Stage(files=files) as stage:
        repo, github = stage.repo, stage.github
        for workflow in WORKFLOWS:
            repo.run("base", all_jobs("success"), workflow=workflow)
        await stage.settle()
        github.requests.clear()
        repo.open(1)
        await do_what_is_due(stage)
        for workflow in WORKFLOWS:
            repo.run("pr1", all_jobs("queued"), workflow=workflow)
            await do_what_is_due(stage)
        opened = github.time()
        for moment, workflow, job in timetable():
            github.advance(max(0, opened + moment - github.time()))
            repo.finish("pr1", [job], workflow=workflow)
            await do_what_is_due(stage)
        verdicts = stage.observe(1)["verdicts"]
        if {verdict: len(jobs) for verdict, jobs in verdicts.items()} != {"new": 5}:
            raise RuntimeError(f"The hour ended with {verdicts}")
        counted = Counter(f"{request.method} {request.route}" for request in github.requests if request.counted)
        comments = sum(request.wrote and "/comments" in request.path for request in github.requests)
        github.requests.clear()
        await stage.sweep()
        return counted, comments, sum(request.wrote for request in github.requests)


def main() -> None:
    counted, comments, idle_writes = asyncio.run(cost())
    for route, number in counted.most_common():
        print(f"{number:5} {route}")
    samples = asyncio.run(delays())
    met = [
        show("300 jobs: counted requests other than comment writes", counted.total() - comments, 150),
        show("300 jobs: comment writes", comments, 70),
        show("A refresh that changes nothing: writes", idle_writes, 0),
        show("From a failure to the comment, p95", percentile(samples, 0.95), 2, " s"),
    ]
    print(f"Median {percentile(samples, 0.5):.2f} s, slowest {max(samples):.2f} s")
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
