"""Faults of classification, comments and events that other bots have shipped. Each test is named for one."""

import pytest

from bot.config.load import parse_config
from bot.sandbox.stage import Stage
from tests.stories import NO_RETRIES, READ, RETRY, check, counted, job, summary, verdicts

NEW = {"new": ["CI / test"]}
UNCLASSIFIED = {"unclassified": ["CI / test"]}
BROKEN_TRUNK = {"broken_trunk": ["CI / test"]}


@pytest.fixture
async def stage(request):
    async with Stage(config=NO_RETRIES | getattr(request, "param", {})) as stage:
        stage.repo.open(1)
        await stage.settle()
        yield stage


def configured(**config):
    return pytest.mark.parametrize("stage", [config], indirect=True, ids=[""])


async def compared(stage, on_main, on_pull):
    stage.repo.run("base", [job(on_main)])
    stage.repo.run("pr1", [job(on_pull)])
    return await verdicts(stage)


@configured(flaky_rules=[{"job": "*", "match": "Build did NOT complete"}])
async def test_a_broad_rule_matched_the_generic_build_failed_line(stage):
    generic = "FAILED: Build did NOT complete successfully"
    assert await compared(stage, None, generic) == NEW
    assert await compared(stage, None, f"xla/a.cc:3:1: error: no member named 'x'\n{generic}") == NEW


async def test_a_lint_error_on_trunk_hid_new_ones(stage):
    old = "src/old.py:3:8: F401 `os` imported but unused"
    assert await compared(stage, old, f"{old}\nsrc/old.py:4:8: F401 `re` imported but unused") == NEW


@pytest.mark.parametrize("lookup", ["/compare/", r"/commits\?", "/logs", "/annotations", "/jobs", "/check-runs"])
async def test_a_failed_lookup_widened_the_excuse(stage, lookup):
    stage.repo.commit("tip")
    stage.repo.run("base", [job(READ)])
    stage.repo.run("tip", [job()])
    fault = stage.github.fail(f"^GET .*{lookup}", 403, times=1000)
    stage.repo.open(2)
    stage.repo.run("pr2", [job(READ, annotation="The operation was canceled.")])
    assert await check(stage, 2) in (None, "pending")
    assert fault.fired
    stage.github.faults.clear()
    assert await verdicts(stage, 2) == NEW


@configured(unstable=["CI / gpu"])
async def test_an_unstable_job_of_the_same_commit_excused_a_real_failure(stage):
    stage.repo.run("pr1", [job(READ), job(READ, "gpu")])
    assert await verdicts(stage) == {**UNCLASSIFIED, "unstable": ["CI / gpu"]}


async def test_a_reverted_change_was_excused_by_the_failures_it_had_caused(stage):
    repo = stage.repo
    repo.run("base", [job()])
    for number in (1, 2):
        sha = repo.commit(f"in{number}", message=f"Try {number}\n\nPull Request resolved: {repo.html_url}/pull/7")
        repo.run(f"in{number}", [job(READ)])
        repo.commit(f"out{number}", message=f"Back out\n\nThis reverts commit {sha}.")
        repo.run(f"out{number}", [job()])
    for number in (7, 8):
        repo.open(number)
        repo.run(f"pr{number}", [job(READ)])
    assert await verdicts(stage, 7) == NEW
    assert await verdicts(stage, 8) == {"flaky": ["CI / test"]}


async def test_a_generic_exit_code_counted_as_the_same_failure(stage):
    log = "Error: The process '/usr/bin/make' failed with exit code 2"
    assert await compared(stage, log, log) == UNCLASSIFIED


@configured(flaky_rules=[{"job": "*", "match": "startup"}])
async def test_a_workflow_that_could_not_start_was_called_flaky(stage):
    for at in ("base", "pr1"):
        stage.repo.run(at, conclusion="startup_failure")
    assert (await verdicts(stage), await check(stage)) == ({"infra": ["CI"]}, "failure")


async def test_a_trunk_failure_on_another_shard_was_blamed_on_the_change(stage):
    stage.repo.run("base", [job(READ if n == 3 else None, f"test (default, {n}, 5, linux.large)") for n in range(1, 6)])
    stage.repo.run("pr1", [job(READ, "test (default, 1, 4, linux.xl)")])
    assert list(await verdicts(stage)) == ["broken_trunk"]


async def test_failures_were_missed_when_webhooks_were_lost(stage):
    stage.github.webhooks.drop = 1
    stage.repo.run("pr1", [job(READ, "test {n}", times=23)])
    stage.repo.open(2, by="outsider")
    await stage.restart()
    assert "23 Unclassified Failures" in await summary(stage)
    assert await check(stage, 2) == "pending"


async def test_a_passing_rerun_still_showed_as_failing(stage):
    assert await compared(stage, None, READ) == NEW
    late = [one for one in stage.github.webhooks.history if one.event == "workflow_job"]
    stage.repo.rerun("pr1", [job()])
    assert "No Failures" in await summary(stage)
    for delivery in late:
        stage.github.webhooks.redeliver(delivery)
    assert (await verdicts(stage), await check(stage)) == ({}, "success")


async def test_a_superseded_cancelled_run_showed_as_a_failure(stage):
    stage.repo.run("pr1", [job(result="cancelled")])
    assert (await verdicts(stage), await check(stage)) == ({"cancelled": ["CI / test"]}, "failure")
    stage.repo.run("pr1", [job()])
    assert (await verdicts(stage), await check(stage)) == ({}, "success")


async def test_a_rerun_that_listed_no_jobs_yet_looked_green(stage):
    assert await compared(stage, None, READ) == NEW
    run = stage.repo.rerun("pr1", [job(result="queued")])
    run.suite.checks.remove(run.latest.jobs.pop())
    assert await check(stage) == "pending"


async def test_a_pass_hid_a_failure_of_the_same_name(stage):
    stage.repo.run("pr1", [job()], workflow="Before")
    stage.repo.run("pr1", [job(READ)])
    stage.repo.run("pr1", [job()], workflow="After")
    stage.repo.run("pr1", [job()], event="push")
    assert await verdicts(stage) == UNCLASSIFIED


async def test_skipped_was_read_as_failed_and_an_unknown_conclusion_crashed(stage):
    stage.repo.run("pr1", [job(), job(name="publish", result="skipped")])
    assert await check(stage) == "success"
    stage.repo.check("pr1", "oracle", result="failure").conclusion = "inconclusive"
    assert (await verdicts(stage), await check(stage)) == ({"unclassified": ["oracle"]}, "failure")


@configured(flaky_rules=[{"job": "*", "match": "no reply"}])
async def test_a_loose_pattern_hid_a_real_break(stage):
    assert parse_config(b"flaky_rules: [{job: '*', match: 'timeout|'}]").problems
    stage.repo.run("base", [job()])
    stage.repo.run("pr1", [job(f"{RETRY}\nsrc/a.cc:3:1: error: expected ';'")])
    assert await verdicts(stage) == NEW


async def test_a_test_was_called_flaky_with_no_retry(stage):
    assert await compared(stage, None, RETRY) == NEW
    stage.repo.run("base", [job(RETRY)])
    [passed] = stage.repo.rerun("base", [job()]).jobs
    assert await verdicts(stage) == {"flaky": ["CI / test"]}
    assert f"/job/{passed.id})" in await summary(stage)


async def test_a_wrapper_error_kept_a_known_failure_red(stage):
    wrapped = f"{READ}\nmake: *** [Makefile:12: test] Error 1\nError: Tests failed."
    assert await compared(stage, READ, wrapped) == BROKEN_TRUNK


async def test_parallel_events_and_a_lagging_list_posted_duplicates(stage):
    stage.github.comment_lag = 20
    stage.github.webhooks.repeat = stage.github.webhooks.reorder = 0.5
    stage.github.fail("^POST .*/comments", "write_then_502")
    stage.repo.open(2)
    for number in range(20):
        stage.repo.status("pr2", f"check {number}", "failure")
    await stage.settle()
    stage.github.advance(21)
    assert "20 Unclassified Failures" in await summary(stage, 2)


async def test_its_own_comment_was_on_page_two():
    async with Stage(install=False) as stage:
        repo = stage.repo
        pull = repo.open(1)
        repo.comment(1, "<!-- checkup -->\nA copy", by="passerby")
        for number in range(2, 151):
            ours = number == 133
            repo.comment(1, "<!-- checkup -->\nOld" if ours else "Hm", by="checkup[bot]" if ours else "author")
        stage.install()
        await stage.settle()
        repo.push(1)
        assert await summary(stage) == pull.comments[132].body != "<!-- checkup -->\nOld"
        assert (len(pull.comments), pull.comments[0].body) == (150, "<!-- checkup -->\nA copy")


async def test_the_comment_was_too_long(stage):
    lines = "\n".join(f"FAILED t.py::test_{{n}}_{number} - ValueError: {'é' * 400}" for number in range(50))
    stage.repo.run("base", [job(name="test {n}", times=40)])
    stage.repo.run("pr1", [job(lines, "test {n}", times=40), job(name="wheel", result="cancelled")])
    text = await summary(stage)
    assert "40 New Failures, 1 Cancelled Job" in text
    assert text.count("<details") == text.count("</details>") >= 2
    assert text.index("40 New Failures</b>") < text.index("1 Cancelled Job</b>")


async def test_fork_pull_requests_were_ignored(stage):
    stage.repo.open(2, by="outsider")
    await stage.settle()
    stage.repo.run("pr2", [job(READ)])
    assert await verdicts(stage, 2) == UNCLASSIFIED
    stage.github.requests.clear()
    stage.repo.commit("stray", branch="stray")
    stage.repo.run("stray", [job(READ)])
    await stage.settle()
    assert not any(request.wrote for request in stage.github.requests)


async def test_a_restack_used_up_the_rate_limit(stage):
    numbers = range(2, 27)
    for number in numbers:
        stage.repo.open(number)
    await stage.settle()
    stage.github.requests.clear()
    for number in numbers:
        stage.repo.push(number, force=True)
        stage.repo.run(f"pr{number}", [job(name="test {n}", times=16)])
    assert len(stage.github.webhooks.queue) > 800
    assert await check(stage, 26) == "success"
    assert len(counted(stage.github)) <= 25 * len(numbers)
