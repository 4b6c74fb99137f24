"""Workflow runs, jobs, check runs, suites and statuses."""

from bot.sandbox.records import Artifact, Attempt, CheckRun, Job, Json, Run, Status, StepSpec, Suite, Workflow
from bot.sandbox.shapes import accounts, code, issues
from bot.sandbox.shapes.accounts import identity, node_id, stamp, user
from bot.sandbox.state import RepositoryState

RETENTION = 90 * 86400
WORST_FIRST = ("action_required", "failure", "timed_out", "cancelled", "success", "neutral", "skipped")


def progress(result: str | None) -> tuple[str, str | None]:
    """The status and conclusion that a scenario's `result` stands for."""
    return {"running": ("in_progress", None), "queued": ("queued", None)}.get(result or "", ("completed", result))


def overall(checks: list[CheckRun] | list[Job]) -> tuple[str, str | None]:
    statuses, conclusions = {check.status for check in checks}, {check.conclusion for check in checks}
    if statuses == {"completed"}:
        return "completed", next((one for one in WORST_FIRST if one in conclusions), "neutral")
    return "queued" if statuses <= {"queued"} else "in_progress", None


def _pulls(repo: RepositoryState, of: Suite) -> list[Json]:
    """Only open pull requests from the repository's own branches are ever listed."""
    pulls = repo.pulls_by_branch.get((repo.id, of.branch or ""), ())
    return [issues.minimal_pull(repo, pull) for pull in pulls if pull.state == "open"]


def workflow(repo: RepositoryState, which: Workflow) -> Json:
    return {
        **identity("W", which.id),
        "name": which.name,
        "path": which.path,
        "state": which.state,
        **dict.fromkeys(("created_at", "updated_at"), stamp(which.created_at)),
        "url": f"{repo.url}/actions/workflows/{which.id}",
        "html_url": f"{repo.html_url}/blob/{repo.default_branch}/{which.path}",
        "badge_url": f"{repo.html_url}/actions/workflows/{which.path.rpartition('/')[2]}/badge.svg",
    }


def run(repo: RepositoryState, attempt: Attempt) -> Json:
    which, url = attempt.run, f"{repo.url}/actions/runs/{attempt.run.id}"
    commit = repo.git.commits[which.sha]
    kind = "required_workflows" if which.workflow.required else "workflows"
    return {
        **identity("WFR", which.id),
        "name": which.workflow.name,
        "workflow_id": which.workflow.id,
        "path": which.workflow.path,
        "display_title": which.title,
        "event": which.event,
        "head_branch": which.branch,
        "head_sha": which.sha,
        "run_number": which.number,
        "run_attempt": attempt.number,
        "status": attempt.status,
        "conclusion": attempt.conclusion,
        "check_suite_id": which.suite.id,
        "check_suite_node_id": node_id("CS", which.suite.id),
        "pull_requests": _pulls(repo, which.suite),
        "created_at": stamp(which.created_at),
        "updated_at": stamp(attempt.updated_at),
        "run_started_at": stamp(attempt.started_at),
        "actor": user(which.attempts[0].actor),
        "triggering_actor": user(attempt.actor),
        "referenced_workflows": [],
        "url": url,
        "html_url": f"{repo.html_url}/actions/runs/{which.id}",
        **{f"{name}_url": f"{url}/{name}" for name in ("jobs", "logs", "artifacts", "cancel", "rerun")},
        "previous_attempt_url": f"{url}/attempts/{attempt.number - 1}" if attempt.number > 1 else None,
        "check_suite_url": f"{repo.url}/check-suites/{which.suite.id}",
        "workflow_url": f"{repo.url}/actions/{kind}/{which.workflow.id}",
        "head_commit": code.simple_commit(commit),
        "repository": accounts.minimal_repository(repo),
        "head_repository": accounts.minimal_repository(repo.head_repo(which)),
    }


def _progress(which: CheckRun) -> Json:
    return {
        **identity("CR", which.id),
        "name": which.name,
        "head_sha": which.suite.sha,
        "status": which.status,
        "conclusion": which.conclusion,
        "started_at": stamp(which.started_at),
        "completed_at": stamp(which.completed_at),
    }


def _page(repo: RepositoryState, which: CheckRun) -> str:
    if isinstance(which, Job):
        return f"{repo.html_url}/actions/runs/{which.attempt.run.id}/job/{which.id}"
    return f"{repo.html_url}/runs/{which.id}"


def _step(of: Job, number: int, step: StepSpec) -> Json:
    status, conclusion = progress(step.result)
    return {
        "name": step.name,
        "number": number,
        "status": status,
        "conclusion": conclusion,
        "started_at": None if status == "queued" else stamp(of.started_at),
        "completed_at": stamp(of.completed_at or of.started_at) if conclusion else None,
    }


def job(repo: RepositoryState, which: Job) -> Json:
    of: Run = which.attempt.run
    runner = {"runner_id": 1000, "runner_name": "GitHub Actions 1000", "runner_group_name": "GitHub Actions"}
    runner["runner_group_id"] = 0
    if not which.has_runner:
        starved = which.conclusion not in (None, "skipped")
        runner = {key: type(value)() for key, value in runner.items()} if starved else dict.fromkeys(runner)
    return {
        **_progress(which),
        "run_id": of.id,
        "run_attempt": which.attempt.number,
        "run_url": f"{repo.url}/actions/runs/{of.id}",
        "workflow_name": of.workflow.name,
        "head_branch": of.branch,
        "url": f"{repo.url}/actions/jobs/{which.id}",
        "html_url": _page(repo, which),
        "check_run_url": f"{repo.url}/check-runs/{which.id}",
        "created_at": stamp(which.created_at),
        "steps": [_step(which, number, step) for number, step in enumerate(which.steps, 1)],
        "labels": ["ubuntu-latest"],
        **runner,
    }


def check_run(repo: RepositoryState, which: CheckRun) -> Json:
    url = f"{repo.url}/check-runs/{which.id}"
    return {
        **_progress(which),
        "external_id": which.external_id,
        "url": url,
        "html_url": _page(repo, which),
        "details_url": which.details_url or _page(repo, which),
        "output": {
            **{key: which.output.get(key) for key in ("title", "summary", "text")},
            "annotations_count": len(which.annotations),
            "annotations_url": f"{url}/annotations",
        },
        "check_suite": {"id": which.suite.id},
        "app": accounts.app(which.suite.app),
        "pull_requests": _pulls(repo, which.suite),
    }


def annotation(repo: RepositoryState, of: CheckRun, given: Json) -> Json:
    blank = {"start_column": None, "end_column": None, "title": "", "raw_details": ""}
    return {**blank, **given, "blob_href": f"{repo.html_url}/blob/{of.suite.sha}/{given['path']}"}


def suite(repo: RepositoryState, which: Suite) -> Json:
    """A suite as it stands inside a check run's webhook."""
    attempt = which.run.latest if which.run else None
    status, conclusion = (attempt.status, attempt.conclusion) if attempt else overall(repo.latest_checks(which))
    return {
        **identity("CS", which.id),
        "head_branch": which.branch,
        "head_sha": which.sha,
        "status": status,
        "conclusion": conclusion,
        "url": f"{repo.url}/check-suites/{which.id}",
        "before": next(iter(repo.git.commits[which.sha].parents), None),
        "after": which.sha,
        "pull_requests": _pulls(repo, which),
        "app": accounts.app(which.app),
        "created_at": stamp(which.created_at),
        "updated_at": stamp(which.updated_at),
    }


def full_suite(repo: RepositoryState, which: Suite) -> Json:
    return {
        **suite(repo, which),
        "head_commit": code.simple_commit(repo.git.commits[which.sha]),
        "latest_check_runs_count": len(repo.latest_checks(which)),
        "check_runs_url": f"{repo.url}/check-suites/{which.id}/check-runs",
    }


def status(repo: RepositoryState, sha: str, which: Status) -> Json:
    return {
        **identity("SC", which.id),
        "url": f"{repo.url}/statuses/{sha}",
        "avatar_url": user(which.creator)["avatar_url"],
        "context": which.context,
        "state": which.state,
        "description": which.description,
        "target_url": which.target_url,
        **dict.fromkeys(("created_at", "updated_at"), stamp(which.created_at)),
    }


def expired(repo: RepositoryState, which: Run) -> bool:
    return which.expired or repo.github.now() > which.created_at + RETENTION


def artifact(repo: RepositoryState, which: Artifact) -> Json:
    url, of = f"{repo.url}/actions/artifacts/{which.id}", which.run
    origin = {"repository_id": repo.id, "head_repository_id": of.head_repo_id}
    return {
        **identity("AR", which.id),
        "name": which.name,
        "size_in_bytes": len(which.data),
        "url": url,
        "archive_download_url": f"{url}/zip",
        "expired": expired(repo, of),
        **dict.fromkeys(("created_at", "updated_at"), stamp(which.created_at)),
        "expires_at": stamp(of.created_at + RETENTION),
        "workflow_run": {"id": of.id, **origin, "head_branch": of.branch, "head_sha": of.sha},
    }
