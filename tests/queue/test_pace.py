import pytest

from benchmarks.comment import simulated_until
from benchmarks.progress import FAILURE, fix, jobs, pending_shown
from bot.sandbox.stage import Stage


@pytest.mark.parametrize(("requests_used", "is_quick"), [(0, True), (3000, False)])
async def test_progress_shows_within_a_minute_until_requests_run_short(requests_used, is_quick):
    async with Stage() as stage:
        stage.github.limits.window(stage.repo.installation.id).used += requests_used
        stage.repo.open(1)
        stage.repo.run("pr1", jobs(3, "running"))
        await stage.settle()
        stage.repo.finish("pr1", [{"name": "job 0"}])
        await stage.settle()
        stage.repo.finish("pr1", [{"name": "job 1"}])
        delay = await simulated_until(stage, lambda: pending_shown(stage) == 1, step=29)
        assert (delay < 87) == is_quick
        assert pending_shown(stage) == 1


@pytest.mark.parametrize("broken_before", [True, False])
async def test_a_pass_on_main_is_told_while_its_other_jobs_still_run(broken_before):
    assert await fix(broken_before, size=2) < 120


async def test_labels_leave_the_writes_to_a_failure():
    async with Stage(install=False, settings={"writes_a_minute": 5}) as stage:
        stage.github.install(stage.repo, *(stage.github.repository(f"acme/other{number}") for number in range(4)))
        await stage.settle()
        stage.repo.open(1)
        stage.repo.run("pr1", [FAILURE])
        await stage.settle()
        assert "test_read" in stage.observe(1)["summary"][0]
