"""What a sweep reads again when many pull requests have settled."""

import re

from bot.sandbox.stage import Stage
from tests.stories import NO_RETRIES, READ, job, wait

NUMBERS = range(1, 15)


async def reread_by_a_sweep(stage):
    stage.github.webhooks.queue.clear()
    stage.github.requests.clear()
    await stage.sweep()
    return reread(stage)


def reread(stage):
    return {int(found[1]) for one in stage.github.requests if (found := re.search(r"/pulls/(\d+)$", one.path))}


async def test_a_sweep_finds_lost_results_among_many_and_leaves_the_rest_to_their_turn():
    async with Stage(config=NO_RETRIES) as stage:
        repo = stage.repo
        for number in NUMBERS:
            repo.open(number)
            repo.run(f"pr{number}", [job()])
        await stage.settle()
        assert await reread_by_a_sweep(stage) == set()

        wait(stage, 5)
        repo.status("pr12", "other-ci", "failure")
        repo.check("pr13", "sonar", result="failure")
        repo.rerun("pr14", [job(READ)])
        assert await reread_by_a_sweep(stage) == {12, 13, 14}
        assert [stage.observe(number)["check"] for number in (11, 12, 13, 14)] == ["success", *["failure"] * 3]

        stage.github.requests.clear()
        wait(stage, 7 * 3600)
        await stage.settle()
        first = reread(stage)
        assert len(first) == 10
        assert await reread_by_a_sweep(stage) == set(NUMBERS) - first

        stage.github.fail("^POST /graphql", 502, times=1000)
        assert len(await reread_by_a_sweep(stage)) == 10


async def test_an_issue_that_its_list_does_not_show_yet_is_looked_for_again():
    async with Stage(config=NO_RETRIES) as stage:
        repo = stage.repo
        repo.run("base", [job()])
        repo.open(1)
        repo.run("pr1", [job(READ)])
        await stage.settle()
        issue = repo.issue(10, title="DISABLED tests/test_io.py::test_read")
        del repo.issues[10]
        await stage.settle()
        assert stage.observe(1)["verdicts"] == {"new": ["CI / test"]}
        repo.issues[10] = issue
        wait(stage, 31)
        await stage.settle()
        assert stage.observe(1)["verdicts"] == {"flaky": ["CI / test"]}
