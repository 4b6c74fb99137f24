"""What it costs to tell a pull request's runs from others, and how the command line treats a shared head."""

from bot.sandbox.stage import Stage
from tests.command import checkup

FAILS = [{"name": "test", "log": "FAILED tests/test_io.py::test_read - assert 3 == 4"}]


def asked(github):
    """The counted requests that only this question needs."""
    marks = ("/events", "head=", "/graphql", "/logs")
    return [mark for request in github.requests if request.counted for mark in marks if mark in request.path]


async def test_an_ordinary_pull_request_costs_one_request_and_nothing_is_read_twice():
    async with Stage() as stage:
        github, repo = stage.github, stage.repo
        repo.commit(branch="release")
        repo.open(1, title="Fix", branch="fix")
        github.advance(5)
        repo.run("pr1", [{"name": "test"}])
        await stage.settle()
        assert asked(github) == []
        await stage.sweep()
        await stage.sweep()
        assert asked(github) == ["/events"]

        repo.commit(branch="next")
        repo.open(2, title="Fix", branch="fix", start="pr1", base="release")
        repo.run("pr1", FAILS)
        repo.run("pr2", [{"name": "test"}])
        repo.edit(2, base="next")
        await stage.settle()
        assert asked(github).count("/graphql") == 1
        await stage.sweep()
        github.requests.clear()
        await stage.sweep()
        assert asked(github) == []


async def test_posting_for_the_pull_request_that_passes_leaves_the_others_failure():
    async with Stage(install=False) as stage:
        github, repo = stage.github, stage.repo
        repo.commit(branch="release")
        first = repo.open(1, branch="fix")
        repo.open(2, branch="fix", start="pr1", base="release")
        repo.run("pr1", FAILS)
        repo.run("pr2", [{"name": "test"}])
        reads = dict.fromkeys(("actions", "contents", "issues", "statuses"), "read")
        token = github.workflow_token(repo, checks="write", pull_requests="write", **reads)
        for number, state in ((1, "failure"), (2, "success")):
            done = await checkup(github, "pr", f"acme/widget#{number}", "--json", "--post", GITHUB_TOKEN=token)
            assert done.json["check"] == state
        checks = [check for suite in repo.suites[first.head] for check in suite.checks if check.name == "Checkup"]
        assert [check.conclusion for check in checks] == ["failure"]


async def test_a_change_of_base_in_the_second_of_opening_is_seen():
    async with Stage() as stage:
        github, repo = stage.github, stage.repo
        repo.commit(branch="release")
        github.advance(1.01 - github.time() % 1)
        repo.open(1, base="release")
        repo.run("pr1", [{"name": "test"}])
        repo.edit(1, base="main")
        await stage.settle()
        assert stage.observe(1)["check"] == "pending"
