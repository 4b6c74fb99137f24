"""Webhooks that are answered without reading GitHub, and those that never are."""

import random

import pytest

from benchmarks.comment import do_what_is_due
from benchmarks.progress import jobs, pending_shown
from bot.sandbox.observe import own_check
from bot.sandbox.stage import Stage
from tests.stories import NO_RETRIES, READ, job, wait, writes

MANY = 70


async def after_a_minute(stage):
    """The requests for a pull request's results and comment, once what is due within a minute is done."""
    stage.github.requests.clear()
    await do_what_is_due(stage)
    wait(stage, 58)
    await do_what_is_due(stage)
    parts = ("/check-runs", "/comments")
    return [f"{one.method} {part}" for one in stage.github.requests for part in parts if part in one.path]


async def running(stage, count, *others):
    stage.repo.run("base", [job()])
    stage.repo.open(1)
    stage.repo.run("pr1", [*jobs(count, "running"), *others])
    await stage.settle()


def passing(*numbers):
    return [{"name": f"job {number}"} for number in numbers]


@pytest.mark.parametrize(
    ("count", "config", "requests"),
    [
        (3, {}, ["PATCH /comments", "PATCH /check-runs"]),
        (MANY, {}, ["PATCH /comments"]),
        (MANY, {"comment": "never"}, ["PATCH /check-runs"]),
    ],
)
async def test_a_pass_shows_within_a_minute_and_nothing_is_read(count, config, requests):
    async with Stage(config=config) as stage:
        await running(stage, count)
        stage.repo.finish("pr1", passing(0))
        assert await after_a_minute(stage) == requests
        shown = stage.observe(1)["summary"] or [own_check(stage.repo, stage.repo.pull(1).head).output["summary"]]
        assert f"No Failures, {count - 1} Pending" in shown[0]
        assert "job 0" not in shown[0]


@pytest.mark.parametrize("seed", range(2))
async def test_progress_leaves_the_very_text_that_a_full_refresh_writes(seed):
    dice = random.Random(seed)
    async with Stage(config={**NO_RETRIES, "unstable": ["CI / job 1", "CI / job 2"]}) as stage:
        await running(stage, 24, job(READ))
        stage.repo.run("pr1", [{"name": "lint", "result": "running"}], workflow="Lint")
        await stage.settle()
        stage.repo.finish("pr1", workflow="Lint")
        left = dice.sample(range(1, 24), 23)
        for _ in range(3):
            stage.repo.finish("pr1", passing(*(left.pop() for _ in range(dice.randint(1, 7)))))
            assert "GET /check-runs" not in await after_a_minute(stage)
            assert pending_shown(stage) == len(left) + 1
        stage.github.requests.clear()
        await stage.sweep()
        assert any("/check-runs" in one.path for one in stage.github.requests)
        assert writes(stage.github) == []


async def test_the_last_pass_is_read_from_github_and_not_believed():
    async with Stage(config=NO_RETRIES) as stage:
        await running(stage, 3)
        stage.repo.finish("pr1", passing(0, 1))
        await after_a_minute(stage)
        stage.github.webhooks.drop = 1
        stage.repo.status("pr1", "other-ci", "failure")
        stage.github.webhooks.drop = 0
        stage.repo.finish("pr1", passing(2))
        await do_what_is_due(stage)
        assert stage.observe(1)["check"] == "failure"


@pytest.mark.parametrize(("count", "minutes"), [(20, 5), (MANY, 10)])
async def test_a_failure_whose_webhook_was_lost_is_found_while_passes_keep_coming(count, minutes):
    async with Stage(config=NO_RETRIES) as stage:
        await running(stage, count, job(result="running"))
        stage.github.webhooks.drop = 1
        stage.repo.finish("pr1", [job(READ)])
        stage.github.webhooks.drop = 0
        for number in range(minutes + 1):
            stage.repo.finish("pr1", passing(number))
            await after_a_minute(stage)
        assert stage.observe(1)["verdicts"]["new"] == ["CI / test"]


@pytest.mark.parametrize("news", [{"name": "later", "result": "queued"}, {"name": "job 1", "result": "skipped"}])
async def test_any_other_news_of_a_job_is_read_from_github(news):
    async with Stage() as stage:
        await running(stage, 4)
        stage.repo.finish("pr1", [*passing(0), news])
        assert "GET /check-runs" in await after_a_minute(stage)
        assert pending_shown(stage) == (4 if news["name"] == "later" else 2)


async def test_a_summary_that_was_deleted_unnoticed_is_posted_again():
    async with Stage() as stage:
        await running(stage, 3)
        stage.repo.delete_comment(stage.repo.pull(1).comments[0])
        stage.github.webhooks.queue.clear()
        stage.repo.finish("pr1", passing(0))
        await after_a_minute(stage)
        assert pending_shown(stage) == 2


async def test_a_command_beside_a_pass_is_obeyed():
    async with Stage() as stage:
        await running(stage, 3)
        stage.repo.finish("pr1", passing(0))
        await after_a_minute(stage)
        stage.repo.finish("pr1", passing(1))
        stage.repo.comment(1, "@bot help")
        await do_what_is_due(stage)
        assert len(stage.observe(1)["replies"]) == 1


async def test_progress_that_the_limit_on_writes_held_back_is_shown_later():
    async with Stage(settings={"writes_a_minute": 20}) as stage:  # three of them for routine work
        for number in (1, 2):
            wait(stage, 70)
            stage.repo.open(number)
            stage.repo.run(f"pr{number}", jobs(3, "running"))
            await stage.settle()
        wait(stage, 70)
        for number in (1, 2):
            stage.repo.finish(f"pr{number}", passing(0))
        first, later = await after_a_minute(stage), await after_a_minute(stage) + await after_a_minute(stage)
        assert [sum(one.startswith("PATCH") for one in made) for made in (first, later)] == [3, 1]
        for shown in map(stage.observe, (1, 2)):
            assert "2 Pending" in shown["summary"][0]
            assert len(shown["verdicts"]["pending"]) == 2


async def test_webhooks_that_repeat_a_known_result_cost_nothing_but_another_apps_failure_is_read_again():
    async with Stage(config=NO_RETRIES) as stage:
        repo, webhooks = stage.repo, stage.github.webhooks
        repo.open(1)
        await stage.settle()
        for report, is_read in (
            (lambda: repo.run("pr1", [job(READ), job(name="lint")]), False),
            (lambda: repo.check("pr1", "sonar", result="failure"), True),
        ):
            report()
            sent = list(webhooks.queue)
            await stage.settle()
            webhooks.queue.extend(sent)
            assert ("GET /check-runs" in await after_a_minute(stage)) == is_read


@pytest.mark.parametrize(("passed", "is_read"), [("job 0", False), ("test", True)])
async def test_a_pass_on_main_is_read_at_once_only_if_its_job_was_failing(passed, is_read):
    async with Stage() as stage:
        repo = stage.repo
        repo.run("base", [*jobs(3, "success"), job(READ)])
        repo.commit("next")
        repo.run("next", [*jobs(3, "running"), job(result="running")])
        await stage.settle()
        repo.finish("next", [{"name": passed}])
        assert ("GET /check-runs" in await after_a_minute(stage)) == is_read


async def test_a_first_verdict_sees_the_running_baselines_failure_whose_webhook_was_lost():
    async with Stage(config=NO_RETRIES) as stage:
        repo = stage.repo
        repo.run("base", [job(), job(name="slow")])
        repo.commit("next")
        repo.run("next", [job(result="running"), job(name="slow", result="running")])
        repo.open(1)
        await stage.settle()
        wait(stage, 10)
        repo.finish("next", [job(READ)])
        stage.github.webhooks.queue.clear()
        repo.run("pr1", [job(READ)])
        await do_what_is_due(stage)
        assert stage.observe(1)["verdicts"] == {"broken_trunk": ["CI / test"]}


async def test_an_excuse_ends_when_the_failing_commit_is_pushed_away():
    async with Stage(config=NO_RETRIES) as stage:
        repo = stage.repo
        repo.run("base", [job()])
        repo.open(1)
        repo.run("pr1", [job(READ)])
        repo.commit("broken")
        repo.run("broken", [job(READ)])
        await stage.settle()
        assert stage.observe(1)["check"] == "success"
        repo.set_ref("refs/heads/main", repo.sha("base"), stage.github.user("maintainer"))
        await do_what_is_due(stage)
        assert stage.observe(1)["check"] == "failure"


@pytest.mark.parametrize("is_stack", [False, True])
async def test_a_forced_merge_lands_when_the_job_that_it_never_skips_has_passed(is_stack):
    async with Stage(config={"merge": {"never_skip": ["CI / job 0"]}}) as stage:
        repo, top = stage.repo, 2 if is_stack else 1
        await running(stage, 3)
        if is_stack:
            repo.open(2, base=repo.pull(1).branch, start="pr1")
            repo.stack([1, 2])
            repo.run("pr2", jobs(1, "success"))
        for number in {1, top}:
            repo.review(number)
        await stage.settle()
        wait(stage, 2)
        repo.comment(top, '@bot merge -f "the other jobs are stuck"', by="maintainer")
        await stage.settle()
        assert not stage.observe(top)["merged"]
        repo.finish("pr1", passing(0))
        await after_a_minute(stage)
        assert stage.observe(top)["merged"] or repo.background_merges
