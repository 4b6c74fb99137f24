"""What a webhook says about where to look, and which job or run has started or ended. Nothing else in it is kept."""

import re

import msgspec
from msgspec import Struct

from bot.markdown import MARKER
from bot.model.jobs import CHECK_NAME, ResultEvent
from bot.queue.model import PRIVATIZED, Hint, Timing

_APP_EVENTS = frozenset({"installation", "installation_repositories", "installation_target", "repository"})
_GOOD_NEWS = frozenset({"success", "neutral", "skipped"})
_SHA = re.compile(r"[0-9a-f]{40,64}")
_NAME = re.compile(r"[\w.-]{1,100}/[\w.-]{1,100}")


class _Installation(Struct):
    id: int = 0


class _Repository(Struct):
    id: int = 0
    full_name: str = ""
    default_branch: str = ""


class _App(Struct):
    id: int | None = None
    slug: str = ""


class _Result(Struct):
    id: int = 0
    head_sha: str = ""
    name: str | None = None
    status: str | None = None
    conclusion: str | None = None
    run_attempt: int | None = None
    app: _App | None = None


class _Present(Struct):
    pass


class _WithNumber(Struct):
    number: int = 0
    pull_request: _Present | None = None


class _Comment(Struct):
    body: str | None = None


class _Payload(Struct):
    action: str = ""
    installation: _Installation | None = None
    repository: _Repository | None = None
    workflow_job: _Result | None = None
    workflow_run: _Result | None = None
    check_run: _Result | None = None
    check_suite: _Result | None = None
    pull_request: _WithNumber | None = None
    issue: _WithNumber | None = None
    comment: _Comment | None = None
    sha: str = ""
    state: str = ""
    ref: str = ""


_decode = msgspec.json.Decoder(_Payload).decode


def hint_of(event: str, body: bytes) -> Hint | None:
    """Raises msgspec.DecodeError if the body is not a webhook's JSON."""
    payload = _decode(body)
    repository, installation = payload.repository, payload.installation
    if event in _APP_EVENTS:
        installation_id = installation.id if installation and _is_id(installation.id) else 0
        if event == "repository" and payload.action == "privatized" and repository and _is_id(repository.id):
            return Hint("app", name=PRIVATIZED, repo_id=repository.id, installation_id=installation_id)
        return Hint("app", installation_id=installation_id)
    if not (repository and installation and _is_id(repository.id) and _is_id(installation.id)):
        return None
    if not _NAME.fullmatch(repository.full_name) or not (found := _where(event, payload, repository)):
        return None
    run = payload.workflow_run if event == "workflow_run" else None
    failed_run = run.id if run and run.conclusion == "failure" and _is_id(run.id) else 0
    where = (found.topic, found.timing, found.name, repository.id, repository.full_name, installation.id)
    return Hint(*where, failed_run, found.event)


def _is_id(number: int) -> bool:
    return 0 < number < 2**63


def _where(event: str, payload: _Payload, repository: _Repository) -> Hint | None:
    match event:
        case "workflow_job" | "workflow_run" | "check_run" | "check_suite":
            result: _Result | None = getattr(payload, event)
            if result and _SHA.fullmatch(result.head_sha) and (timing := _timing(event, payload.action, result)):
                return Hint("sha", timing, result.head_sha, event=_result_event(event, payload.action, result))
        case "status" if _SHA.fullmatch(payload.sha):
            timings: dict[str, Timing] = {"success": "progress", "pending": "later"}
            return Hint("sha", timings.get(payload.state, "now"), payload.sha)
        case "pull_request" | "pull_request_review" if payload.pull_request:
            return _pull(payload.pull_request)
        case "issue_comment" if payload.issue and payload.issue.pull_request:
            text = (payload.comment and payload.comment.body) or ""
            may_be_command = payload.action == "created" and "@" in text and not text.startswith(MARKER)
            return _pull(payload.issue) if may_be_command or payload.action == "deleted" else None
        case "issues" | "merge_group":
            return Hint("repo")
        case "push" if payload.ref.startswith("refs/heads/"):
            return Hint("repo", "now" if payload.ref == f"refs/heads/{repository.default_branch}" else "background")
    return None


def _pull(pull: _WithNumber) -> Hint | None:
    return Hint("pull", "now", str(pull.number)) if 0 < pull.number < 2**31 else None


def _result_event(event: str, action: str, result: _Result) -> ResultEvent | None:
    """An Actions job and its check run have the same id."""
    conclusion = (result.conclusion or "unknown") if result.status == "completed" else ""
    if action == "rerequested" or not (_is_id(result.id) and _is_id(result.run_attempt or 1)):
        return None
    if event == "workflow_run":
        return ResultEvent("run", result.id, conclusion, result.run_attempt or 1)
    return ResultEvent("job", result.id, conclusion)


def _timing(event: str, action: str, result: _Result) -> Timing | None:
    if action == "rerequested":
        return "now"
    if event == "check_suite" or (event == "check_run" and result.name == CHECK_NAME):
        return None
    if result.status != "completed":
        # A re-run makes a failed check pending again, which should show at once.
        return "now" if event == "workflow_run" and (result.run_attempt or 1) > 1 else "later"
    if result.conclusion not in _GOOD_NEWS:
        return "now"
    # Each job is counted once, though Actions reports it again as a check run and at the end of its run.
    repeats = event == "workflow_run" or (event == "check_run" and result.app and result.app.slug == "github-actions")
    return "later" if repeats else "progress"
