"""Memory, database and the page, when the same 3,000 tests fail in each of a pull request's 150 jobs.

A real server process with default settings works against the sandbox. Each case has a new server and database.

- new: main passes, and every job prints the same pytest log, with a traceback for each test.
- main: main fails alike, so every job is excused.
- varied: each job lacks one test in a hundred and has its own order, so its own log lines. Main fails on three
  commits. Three pull requests are opened at once, and one job of each fails one more test, which must be called new.
- shards: as `main`, but the jobs are shards of one family, so each is compared with all.
- addresses: as `main`, but each message has an address and a temporary path that differ in every job.
- values: each message has a number that differs in every job, on main too, so no two findings are equal. This is
  past the limit on different findings: every job must block, and none may be called new.

Memory is the server's peak RSS, after the pages were served. The database is measured with the task queue. A page's
time is the median of five requests. The verdicts are checked.
"""

import asyncio
import random
import statistics
import sys
import time
from datetime import UTC, datetime

import aiohttp

from benchmarks.day import stored_bytes
from benchmarks.harness import options, serving, show
from bot.db.database import Database, opened
from bot.queue import schedule
from bot.sandbox.github import GitHub
from bot.sandbox.observe import observe
from bot.sandbox.records import JobSpec

CASES = ("new", "main", "varied", "shards", "addresses", "values")


def error_of(case: str, chance: random.Random) -> str:
    if case == "addresses":
        where = f"/tmp/tmp{chance.getrandbits(32):x}/ops.bin"
        return f"OSError: <Tensor object at 0x7f{chance.getrandbits(36):09x}0> cannot be saved to {where}"
    if case == "values":
        return f"AssertionError: the greatest difference is {chance.random():.9f}"
    return "AttributeError: 'NoneType' object has no attribute 'shape'"


def pytest_log(tests: list[int], case: str = "new", seed: str = "") -> str:
    chance = random.Random(seed)
    errors = {test: error_of(case, chance) for test in tests}
    lines = ["=" * 30 + " FAILURES " + "=" * 30]
    for test, error in errors.items():
        lines += [f"{'_' * 20} test_op_{test} {'_' * 20}", "", f"    def test_op_{test}():"]
        lines += [f">       assert run_op({test}).shape", f"E       {error}", ""]
        lines += [f"tests/test_ops_{test // 100}.py:{test % 100 * 5 + 7}: {error.partition(':')[0]}"]
    lines += ["=" * 20 + " short test summary info " + "=" * 20]
    lines += [f"FAILED tests/test_ops_{test // 100}.py::test_op_{test} - {error}" for test, error in errors.items()]
    return "\n".join([*lines, f"{'=' * 20} {len(tests)} failed, 100 passed in 81.31s {'=' * 20}"])


def failing(case: str, names: list[str], tests: int, seed: int, one_more: bool = False) -> list[JobSpec]:
    if case in ("addresses", "values"):
        return [JobSpec(name, log=pytest_log(list(range(tests)), case, f"{seed} {name}")) for name in names]
    if case != "varied":
        log = pytest_log(list(range(tests)))
        return [JobSpec(name, log=log) for name in names]
    jobs = []
    for index, name in enumerate(names):
        own = random.Random(index).sample(range(tests), tests - tests // 100)
        random.Random(f"{seed} {index}").shuffle(own)
        jobs.append(JobSpec(name, log=pytest_log(own + [tests + seed] * (one_more and index == 0))))
    return jobs


async def settle(github: GitHub, database: Database) -> None:
    while True:
        await asyncio.sleep(1)
        if not github.webhooks.queue and not await schedule.is_busy(
            database, datetime.fromtimestamp(github.time() + 1, UTC)
        ):
            return


async def page_time(url: str) -> float:
    times = []
    async with aiohttp.ClientSession(raise_for_status=True) as session:
        for _ in range(5):
            started = time.perf_counter()
            async with session.get(url) as response:
                await response.read()
            times.append((time.perf_counter() - started) * 1000)
    return statistics.median(times)


async def measure(postgres: str | None, case: str, jobs: int, tests: int, commits: int | None) -> bool:
    names = [f"test (shard {n + 1}/{jobs})" if case == "shards" else f"test-on-{n}-os" for n in range(jobs)]
    several = range(1, 4 if case == "varied" else 2)
    async with GitHub() as github, serving(github, postgres) as served:
        github.limits.primary["core"] *= 100
        repo = github.repository()
        repo.run("base", [JobSpec(name) for name in names])
        github.install(repo)
        with opened(served.database_url) as database:
            await settle(github, database)
            for number in range(1, 1 + (commits or len(several))) if case != "new" else ():
                repo.commit(f"broken{number}")
                repo.run(f"broken{number}", failing(case, names, tests, -number))
                await settle(github, database)
            for number in several:
                repo.open(number)
                repo.run(f"pr{number}", failing(case, names, tests, number, one_more=True))
            await settle(github, database)
            stored = await stored_bytes(database) / 1e6
        wanted = {
            "new": {"new": jobs},
            "varied": {"new": 1, "broken_trunk": jobs - 1},
            "values": {"unclassified": jobs},
        }.get(case, {"broken_trunk": jobs})
        for number in several:
            if (found := {name: len(of) for name, of in observe(repo, number)["verdicts"].items()}) != wanted:
                raise RuntimeError(f"Wrong verdicts: {found}")
        page = f"{served.url}/{repo.full_name}/pull/1"
        print(f"{case}: {served.cpu_seconds:.0f} s of the server's CPU")
        met = [
            show("  The page", await page_time(page), 300, " ms"),
            show("  Its JSON", await page_time(f"{page}.json"), 300, " ms"),
            show("  Peak memory", served.peak_megabytes, 400, " MB"),
            show("  Database", stored, 100, " MB"),
        ]
        return all(met)


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--jobs", type=int, default=150)
    parser.add_argument("--tests", type=int, default=3000)
    parser.add_argument("--commits", type=int, help="on how many commits main fails (default: 1, and 3 for varied)")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    given = parser.parse_args()
    met = [asyncio.run(measure(given.postgres, case, given.jobs, given.tests, given.commits)) for case in given.cases]
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
