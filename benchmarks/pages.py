"""How long each page takes with a million stored jobs.

The store is filled directly: 3,334 commits of 300 jobs, 100 commits a day, of which one job in a hundred failed and ten
have been failing for 200 commits; 500 pull requests of 300 jobs; 400 flaky tests that hit them 8,000 times; 5,000
skipped tests; 2,000 merges. The pages are then served on loopback, and each is asked for 20 times with gzip. The
figures are wall-clock, from the request to the last byte: the first answer, and the median. No answer is cached. Pass a
database's address to use it in place of a temporary SQLite file; it must be empty.
"""

import asyncio
import random
import statistics
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta

import aiohttp
import msgspec
from aiohttp import web

from benchmarks.harness import show
from bot.config.settings import Settings
from bot.context.repo import Repo
from bot.context.survey import Survey
from bot.db import facts, pulls, repos
from bot.db.database import Database, opened, put
from bot.db.pull_record import PullRecord
from bot.db.schema import trunk_jobs
from bot.diagnosis.runs.families import family
from bot.github.auth import App, token_client
from bot.github.transport import connect
from bot.merge import store as merge_store
from bot.merge.model import Ending, MergeRequest, Pinned
from bot.model.diagnosis import Baseline, Change, Diagnosis, JobVerdict, Judged, Proof
from bot.model.findings import Finding, Reading
from bot.model.github import Commit, Identity
from bot.model.jobs import Evidence, Job
from bot.model.records import RepoRecord
from bot.sandbox.github import GitHub
from bot.skips import store as skips_store
from bot.skips.model import Citation, IssueRef, SkipEntry, SkipIndex, SkipList
from bot.trunk import store as trunk_store
from bot.trunk.breaks import Clues, breaks_of, incidents
from bot.trunk.flake_counts import recount_flakes
from bot.trunk.flakes import Flake, FlakeHit
from bot.trunk.history import read_history
from bot.trunk.records import updated
from bot.web.listening import listening
from bot.web.pages.routes import Pages
from bot.web.templating import prepare

COMMITS, JOBS, PULLS = 3334, 300, 500
TARGET_MS = 200
NOW = datetime.now(UTC)
URL = "https://github.example.org/acme/widget"
NOWHERE = "http://127.0.0.1:1"  # no page asks anything of GitHub
REPO = RepoRecord(1, 1, "acme/widget", URL, "main", private=False, since=NOW)
chance = random.Random(0)


def sha(index: int) -> str:
    return f"{index + 1:040x}"[::-1]


def finding(test: int, excerpt: str = "") -> Finding:
    name = f"tests/test_part_{test % 40}.py::TestPart::test_case_{test}"
    return Finding(
        "test", f"AssertionError: tensors differ in {test} places", f"s{test}", name, line=9, excerpt=excerpt
    )


def job(commit: int, number: int, *findings: Finding) -> Job:
    key, at = 5_000_000_000 + commit * JOBS + number, NOW - timedelta(days=commit / 100)
    return Job(
        source="actions",
        id=key,
        name=f"linux-jammy-py3.{number % 5 + 9}-clang / test (config{number}, 1, 3, linux.4xlarge)",
        outcome="failed" if findings else "passed",
        url=f"{URL}/actions/runs/{key // 25}/job/{key}",
        conclusion="failure" if findings else "success",
        workflow=f"workflow {number // 25}",
        origin=f".github/workflows/w{number // 25}.yml",
        event="push",
        run_id=key // 25,
        started_at=at,
        ended_at=at,
        evidence=Evidence(Reading(findings, headline=findings[0].message), has_log=True) if findings else None,
    )


async def fill_trunk(database: Database) -> None:
    commits = [
        Commit(
            sha(index), sha(index + 1), f"Change {index}\n\n" + "Why. " * 100, NOW - timedelta(days=index / 100), "dev"
        )
        for index in range(COMMITS)
    ]
    await trunk_store.add_commits(database, REPO.id, commits)
    await facts.save_note(database, REPO.id, "survey", Survey(tips={"main": sha(0)}))
    for index in range(COMMITS):
        red = {number for number in range(JOBS) if chance.random() < 0.01 or (number < 10 and index < 200)}
        jobs = [job(index, number, *([finding(number)] if number in red else [])) for number in range(JOBS)]
        rows = [
            {
                "repo_id": 1,
                "sha": sha(index),
                "family": family(one),
                "red": one.failed,
                "jobs": msgspec.json.encode([one]),
            }
            for one in jobs
        ]
        await database.run(lambda connection, rows=rows: put(connection, trunk_jobs, rows), writing=True)


def diagnosis(number: int, failures: int) -> Diagnosis:
    excerpt, proof = "a line of the log, as long as they often are\n" * 20, Proof("baseline", URL, sha(3))
    verdicts = []
    for index in range(failures):
        findings = [finding(index * 3 + extra, excerpt) for extra in range(3)]
        failed = job(0, index, *findings)
        judged = tuple(Judged(one, proof) for one in findings)
        verdicts.append(JobVerdict(failed, "broken_trunk", findings=judged, baseline=Baseline(sha(3), (failed,))))
    passed = tuple(job(0, index) for index in range(failures, JOBS))
    return Diagnosis(Change(number, sha(9000), "main", sha(3), f"Pull request {number}"), tuple(verdicts), passed)


async def fill_the_rest(database: Database) -> None:
    for number in range(1, PULLS + 1):
        await pulls.save_records(database, REPO.id, [PullRecord(number, sha(9000), "main", NOW, NOW)])
        await pulls.save_diagnosis(database, REPO.id, diagnosis(number, JOBS if number == 1 else 20), NOW)
        flakes = [finding(test) for test in chance.sample(range(400), 16)]
        proof, at = Proof("comes_and_goes", URL, sha(5)), NOW - timedelta(days=number / 40)
        hits = [FlakeHit(Flake(one.test, one.test, one.message, "CI / test", proof), number, at, URL) for one in flakes]
        await trunk_store.save_flake_hits(database, REPO.id, hits)
    refs = [IssueRef("acme/widget", number) for number in range(1000)]
    entries = tuple(SkipEntry("skip.yml", n, f"test_{n}", ("cuda",), "Fails", (refs[n % 1000],)) for n in range(5000))
    citations = tuple(Citation(ref, chance.choice(["open", "closed"]), "A title", URL) for ref in refs)
    await skips_store.save_index(database, REPO.id, SkipIndex(sha(0), (SkipList("skip.yml", entries),), (), citations))
    for number in range(2000):
        reply = "**Merged** `abc1234`.\n\nIt went ahead past:\n" + f"- [CI / test]({URL}): flaky\n" * 5
        ending = Ending("merged", NOW, reply) if number >= 20 else None
        request = MergeRequest(
            str(number), Pinned(number, sha(1), "main"), "A title", "dev", URL, NOW, NOW, ending=ending
        )
        await merge_store.save(database, REPO.id, request, is_open=ending is None)


async def time_page(session: aiohttp.ClientSession, url: str) -> list[float]:
    times = []
    for _ in range(20):
        started = time.perf_counter()
        async with session.get(url, raise_for_status=True) as response:
            await response.read()
        times.append((time.perf_counter() - started) * 1000)
    return times


async def find_breaks(repo: Repo) -> None:
    history = await read_history(repo, sha(0), await trunk_store.red_families(repo.database, repo.id, [sha(0)]), set())
    found = incidents(history.failures)
    breaks = breaks_of(found, history.commits, [Clues()] * len(found))
    positions = {commit.sha: position for position, commit in enumerate(history.commits)}
    await trunk_store.save_breaks(repo.database, repo.id, updated([], breaks, "main", positions, {}))


async def measure(database_url: str) -> bool:
    settings = Settings(app_id="1", private_key="", webhook_secret="", api_url=NOWHERE, public_url=NOWHERE)
    with opened(database_url) as database:
        async with connect(settings.api_url) as site, aiohttp.ClientSession() as session:
            await repos.save_repos(database, [REPO])
            await fill_trunk(database)
            await fill_the_rest(database)
            started = time.process_time()
            repo = Repo(REPO, token_client(site, ""), database, Identity("checkup[bot]"), {})
            await recount_flakes(repo, sha(0))
            print(f"counting flaky tests (twice an hour, in the sweep): {time.process_time() - started:.1f} s of CPU")
            started = time.process_time()
            await find_breaks(repo)
            print(f"finding the breaks of the jobs that are red: {time.process_time() - started:.1f} s of CPU")
            application = web.Application()
            prepare(application)
            Pages(settings, database, App(site, "1", GitHub().private_key)).add_to(application)
            paths = [
                "trunk",
                "trunk.json",
                "trunk?show=failing",
                f"trunk?from={sha(2000)}",
                f"commit/{sha(7)}",
                "pulls",
            ]
            paths += ["pull/2", "pull/1", "pull/1.json", "flaky", "skips", "merges"]
            met = True
            async with listening(application, "127.0.0.1", 0) as port:
                await asyncio.sleep(2)  # a server compiles its templates as it starts
                for path in paths:
                    times = await time_page(session, f"http://127.0.0.1:{port}/acme/widget/{path}")
                    name = f"{path[:18]}{' (all 300 jobs fail, each in its own way)' if path == 'pull/1' else ''}"
                    met &= show(f"{name}: first {times[0]:.0f} ms, median", statistics.median(times), TARGET_MS, " ms")
            return met


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="checkup-") as folder:
        given = sys.argv[1:] if __name__ == "__main__" else []
        asyncio.run(measure(given[0] if given else f"sqlite:///{folder}/checkup.db"))


if __name__ == "__main__":
    main()
