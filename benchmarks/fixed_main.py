"""What many red pull requests cost, and how soon they all hear that main is fixed.

Two hundred pull requests of 5 jobs, by as many authors, fail one test as main does. Ten are opened every five minutes,
and every counted request of that time is shown, the sweeps' too. The last five have a sixth job that still runs, and
wait to be merged. Main gets a commit on which the test passes while another job still runs. The clock runs from that
pass until every comment names the fix. The server has the default budget of writes, and the sandbox enforces its
limits. They share the process, and GitHub's clock is moved five seconds whenever nothing is due.
"""

import argparse
import asyncio
import sys
from collections import Counter

from benchmarks.comment import WRITE_BUDGET, do_what_is_due, simulated_until
from benchmarks.harness import show
from benchmarks.red_pulls import PASSING, jobs
from bot.sandbox.stage import Stage

MERGING = 5
SLOW_CHECK = {"name": "docs", "result": "running"}


async def open_pulls(stage: Stage, numbers: range) -> None:
    for number in numbers:
        stage.repo.open(number, by=f"user{number}")
        stage.github.advance(1)  # a run follows its pull request
        stage.repo.run(f"pr{number}", [*jobs("test_read"), *([SLOW_CHECK] if number in numbers[-MERGING:] else [])])
        if number % 10 == 0:
            await do_what_is_due(stage)
            for _ in range(10):
                stage.github.advance(29)
                await do_what_is_due(stage)
    await do_what_is_due(stage)


async def ask_to_merge(stage: Stage, numbers: range) -> None:
    for number in numbers:
        stage.repo.review(number)
        stage.repo.comment(number, "@bot merge")
    await do_what_is_due(stage)
    stage.github.advance(120)


async def measure(count: int) -> list[bool]:
    async with Stage(settings=WRITE_BUDGET) as stage:
        repo, github, numbers = stage.repo, stage.github, range(1, count + 1)
        github.limits.secondary = True
        repo.run("base", jobs("test_read"))
        await stage.settle()
        github.requests.clear()
        await open_pulls(stage, numbers)
        opening = Counter(f"{request.method} {request.route}" for request in github.requests if request.counted)
        for route, times in opening.most_common():
            print(f"{times:5} {route}")
        await ask_to_merge(stage, numbers[-MERGING:])
        repo.commit("fix")
        repo.run("fix", [*PASSING, SLOW_CHECK, {"name": "test", "result": "running"}])
        await do_what_is_due(stage)
        github.requests.clear()
        repo.finish("fix", [{"name": "test"}])

        def told(some: range) -> bool:
            return all(any("Fixed on" in one.body for one in repo.pull(number).comments) for number in some)

        first = await simulated_until(stage, lambda: told(numbers[-MERGING:]), 5)
        last = first + await simulated_until(stage, lambda: told(numbers), 5)
        counted, writes = sum(one.counted for one in github.requests), sum(one.wrote for one in github.requests)
        print(f"Telling them took {counted} counted requests, of which {writes} were writes")
        print(f"Those that wait to merge were told after {first:.0f} s")
        return [
            show("Counted requests to open them", opening.total(), 10 * count),
            show("Until all are told", last, 600, " s"),
            show("Requests refused for a limit", sum(one.status in (403, 429) for one in github.requests), 0),
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pulls", type=int, default=200)
    sys.exit(0 if all(asyncio.run(measure(parser.parse_args().pulls))) else 1)


if __name__ == "__main__":
    main()
