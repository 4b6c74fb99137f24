"""How soon progress, and a fix on main, reach the comment while the budgets are idle.

The server shares the process, has the default budget of writes, and works whenever something is due. Times are on
GitHub's clock, which is moved two seconds at a time.

Progress: a pull request's jobs all run, and ten of them pass, 20 to 90 seconds apart. The clock runs from each until
the comment no longer counts it as pending; the slowest is shown, with the counted requests for all ten.

A fix: a pull request of 300 jobs fails one as main does. On main's next commit that job passes while 299 still run. The
clock runs until the comment names the fix. In a second story only main's newest result excuses the failure, and the
clock runs until the check no longer passes.
"""

import asyncio
import random
import re
import sys
from typing import Any

from benchmarks.comment import WRITE_BUDGET, do_what_is_due, simulated_until
from benchmarks.harness import show
from bot.sandbox.stage import Stage

FAILURE = {"name": "test", "log": "FAILED tests/test_io.py::test_read - AssertionError: assert 3 == 4"}
STEPS = 10


def jobs(count: int, result: str) -> list[dict[str, Any]]:
    return [{"name": f"job {number}", "result": result} for number in range(count)]


def pending_shown(stage: Stage) -> int:
    return int(re.findall(r"([\d,]+) Pending", stage.observe(1)["summary"][0])[0].replace(",", ""))


async def progress(size: int) -> tuple[float, int]:
    async with Stage(settings=WRITE_BUDGET) as stage:
        repo, github, dice = stage.repo, stage.github, random.Random(0)
        repo.open(1)
        repo.run("pr1", jobs(size, "running"))
        await stage.settle()
        github.requests.clear()
        slowest, passed_at, due = 0.0, [], github.time() + 60
        while size - pending_shown(stage) < STEPS:
            if len(passed_at) < STEPS and github.time() >= due:
                repo.finish("pr1", [{"name": f"job {len(passed_at)}"}])
                passed_at.append(github.time())
                due += dice.uniform(20, 90)
            unseen = passed_at[size - pending_shown(stage) :]
            github.advance(2)
            await do_what_is_due(stage)
            slowest = max([slowest, *(github.time() - moment for moment in unseen)])
        return slowest, sum(request.counted for request in github.requests)


async def fix(broken_before: bool, size: int = 300) -> float:
    async with Stage(settings=WRITE_BUDGET) as stage:
        repo, others = stage.repo, jobs(size - 1, "success")
        repo.run("base", [*others, FAILURE if broken_before else {"name": "test"}])
        repo.open(1)
        repo.run("pr1", [*others, FAILURE])
        repo.commit("broken")
        repo.run("broken", [*others, FAILURE])
        await stage.settle()
        repo.commit("fix")
        repo.run("fix", [*jobs(size - 1, "running"), {"name": "test", "result": "running"}])
        await stage.settle()
        if stage.observe(1)["check"] != "success":
            raise RuntimeError("The failure was not excused")
        repo.finish("fix", [{"name": "test"}])
        if broken_before:
            return await simulated_until(stage, lambda: "Fixed on" in stage.observe(1)["summary"][0])
        return await simulated_until(stage, lambda: stage.observe(1)["check"] != "success")


def main() -> None:
    met = []
    for size in (30, 300, 3000):
        slowest, requests = asyncio.run(progress(size))
        met.append(show(f"Progress among {size} jobs, for {requests} requests", slowest, 60, " s"))
    met.append(show("From a fix on main to the comment", asyncio.run(fix(broken_before=True)), 60, " s"))
    met.append(show("From a pass on main to the end of its excuse", asyncio.run(fix(broken_before=False)), 60, " s"))
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
