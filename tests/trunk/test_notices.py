"""What stories cannot say: rewritten history, what came before Checkup, permissions and cost."""

import pytest

from benchmarks.comment import do_what_is_due
from bot.queue import schedule
from bot.queue.model import Subject
from bot.sandbox.stage import Stage
from tests.stories import READ, counted, job, wait

WITH_ISSUE = {"trunk": {"issue": True, "revert": True}}


def break_main(repo):
    repo.run("base", [job()])
    repo.open(1)
    repo.merge(1)
    repo.run("main", [job(READ)])
    repo.commit("next")
    repo.run("next", [job(READ)])


def said(stage):
    seen = stage.observe(1)
    return len(seen["replies"]), len(seen["issues"]), len(seen["pulls"])


async def test_a_force_push_and_a_restart_repeat_no_notice():
    async with Stage(config=WITH_ISSUE) as stage:
        repo = stage.repo
        break_main(repo)
        await stage.settle()
        assert said(stage) == (1, 1, 1)
        assert not [ref for ref in repo.refs if "scratch" in ref]
        wait(stage, 60)
        repo.set_ref("refs/heads/main", repo.sha("base"), stage.github.user("maintainer"))
        for name in ("again", "more"):
            repo.commit(name)
            await stage.settle()
            repo.run(name, [job(READ)])
        await stage.restart()
        await stage.sweep()
        assert said(stage) == (1, 1, 1)
        wait(stage, 60)
        repo.set_ref("refs/heads/main", repo.sha("base"), stage.github.user("maintainer"))
        repo.commit("clean")
        repo.run("clean", [job()])
        await stage.settle()
        assert "rewritten" in stage.observe(1)["issues"][-1]


async def test_a_break_from_before_the_installation_gets_an_issue_but_no_reply():
    async with Stage(config=WITH_ISSUE, install=False) as stage:
        break_main(stage.repo)
        stage.github.advance(600)
        stage.github.webhooks.queue.clear()
        stage.install()
        await stage.settle()
        await stage.sweep()
        assert said(stage) == (0, 1, 0)


async def test_without_permission_for_the_issue_and_the_revert_there_is_still_the_reply():
    permissions = {"pull_requests": "write", "checks": "write"}
    permissions |= dict.fromkeys(("actions", "contents", "issues", "metadata", "statuses", "merge_queues"), "read")
    async with Stage(config=WITH_ISSUE, permissions=permissions) as stage:
        break_main(stage.repo)
        await stage.settle()
        assert said(stage) == (1, 0, 0)
        assert "@bot revert" not in stage.observe(1)["replies"][0]


async def test_the_command_in_the_reply_reverts():
    async with Stage() as stage:
        break_main(stage.repo)
        await stage.settle()
        [command] = [part for part in stage.observe(1)["replies"][0].split("`") if part.startswith("@bot")]
        stage.repo.comment(1, command)
        await stage.settle()
        assert stage.observe(1)["commits"][0].startswith("Revert")


async def test_looking_for_breaks_on_a_green_branch_costs_no_request():
    async with Stage() as stage:
        stage.repo.run("base", [job(READ)])
        stage.repo.commit("green")
        stage.repo.run("green", [job()])
        await stage.settle()
        stage.github.requests.clear()
        await schedule.mark(
            stage.server.database, [Subject("trunk", stage.repo.id, "main")], "now", stage.server.clock.now()
        )
        await stage.settle()
        assert counted(stage.github) == []


@pytest.mark.parametrize(("failure", "states"), [("write_then_502", ["closed"]), (502, [])])
async def test_an_issue_whose_filing_was_cut_short_is_closed_if_the_break_ends_meanwhile(failure, states):
    async with Stage(config={"trunk": {"issue": True}}) as stage:
        repo, github = stage.repo, stage.github
        github.fail("^POST .*/issues$", failure)
        break_main(repo)
        await do_what_is_due(stage)
        await stage.stop()
        repo.commit("fix")
        repo.run("fix", [job()])
        github.fail("^GET .*/issues.*creator", 502, times=1000)
        await stage.start()
        await stage.settle()
        github.faults.clear()
        wait(stage, 120)
        await stage.sweep()
        assert [issue.state for issue in repo.issues.values() if issue.user is github.bot] == states
