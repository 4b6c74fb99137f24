"""Check runs and commit statuses, and Checkup's own check run."""

import re
from contextlib import suppress
from datetime import datetime

from msgspec import Struct, structs

from bot.github.client import PAGE_SIZE, Client
from bot.github.errors import RepositoryArchived, Unavailable
from bot.model.findings import Annotation
from bot.model.github import Identified, Identity
from bot.model.jobs import CHECK_NAME, OwnCheck

ACTIONS_APP = "github-actions"
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class _CheckApp(Struct, frozen=True):
    id: int
    slug: str = ""


class _Output(Struct, frozen=True):
    title: str | None = None
    summary: str | None = None
    text: str | None = None
    annotations_count: int = 0


class CheckRun(Struct, frozen=True):
    id: int
    name: str
    status: str
    conclusion: str | None
    output: _Output
    html_url: str | None = None
    details_url: str | None = None
    external_id: str | None = None
    app: _CheckApp | None = None
    check_suite: Identified | None = None
    started_at: datetime | None = None
    completed_at: datetime | None = None


class CommitStatus(Struct, frozen=True):
    id: int
    context: str
    state: str
    updated_at: datetime
    target_url: str | None = None
    description: str | None = None


class _Annotation(Struct, frozen=True):
    path: str
    annotation_level: str | None
    title: str | None
    message: str | None


async def check_runs(api: Client, sha: str) -> list[CheckRun]:
    """Superseded ones too."""
    return await api.all(CheckRun, "commits/{sha}/check-runs?filter=all", "check_runs", sha=sha)


async def read_annotations(api: Client, check_run_id: int) -> list[Annotation]:
    listed = await api.all(_Annotation, "check-runs/{id}/annotations", id=check_run_id)
    return [
        Annotation(item.message or "", item.title or "", item.path)
        for item in listed
        if item.annotation_level == "failure"
    ]


async def publish_check(
    api: Client, sha: str, wanted: OwnCheck, current: OwnCheck | None, url: str | None
) -> OwnCheck | None:
    """The check run as it now is; None in an archived repository."""
    body: dict[str, object] = {
        "name": CHECK_NAME,
        "output": {"title": wanted.title, "summary": wanted.summary, "text": wanted.text},
        "status": "in_progress" if wanted.state == "pending" else "completed",
    }
    if wanted.state != "pending":
        body["conclusion"] = wanted.state
    if url:
        body["details_url"] = url
    # Nothing can be merged in an archived repository, and a retry would never succeed.
    with suppress(RepositoryArchived):
        # A completed check run cannot be taken back to in progress; a newer one replaces it.
        if current and (current.state == "pending" or wanted.state != "pending"):
            await api.send("PATCH", "check-runs/{id}", body, id=current.id)
            return structs.replace(wanted, id=current.id)
        made = await api.write(Identified, "POST", "check-runs", {**body, "head_sha": sha})
        return structs.replace(wanted, id=made.id)
    return None


async def statuses(api: Client, sha: str) -> list[CommitStatus]:
    listed = await api.all(CommitStatus, "commits/{sha}/status", "statuses", sha=sha)
    # A status that is replaced between two pages leaves the total unchanged, but can push another off both pages.
    if len(listed) > PAGE_SIZE and len({status.context for status in listed}) < len(listed):
        raise Unavailable("The statuses changed while they were read")
    return listed


def is_made_by_a_step(check: CheckRun) -> bool:
    """GitHub puts a check made with a workflow's token into the suite of the commit's first run, whichever run made it.

    A real job differs by a `details_url` under its run or, on older servers, by a UUID as its `external_id`.
    """
    is_job = (check.details_url or "").endswith(f"/job/{check.id}") or _UUID.fullmatch(check.external_id or "")
    return (check.html_url or "").endswith(f"/runs/{check.id}") and not is_job


def is_a_job(check: CheckRun) -> bool:
    """Whether it is a job of a workflow run."""
    is_from_actions = check.app is not None and check.app.slug == ACTIONS_APP
    return is_from_actions and not is_made_by_a_step(check) and not is_a_checkup(check)


def is_own(check: CheckRun, me: Identity) -> bool:
    if check.name != CHECK_NAME or not check.app or check.app.id != me.app_id:
        return False
    # A workflow's token shares its App with every job, and one of those may have the same name.
    return check.app.slug != ACTIONS_APP or is_a_checkup(check)


def is_a_checkup(check: CheckRun) -> bool:
    """Whether Checkup wrote it, with whichever token."""
    return check.name == CHECK_NAME and (check.output.summary or "").startswith("<!-- checkup -->")


def as_own_check(check: CheckRun) -> OwnCheck:
    output = check.output
    return OwnCheck(
        state="pending" if check.status != "completed" else "success" if check.conclusion == "success" else "failure",
        title=output.title or "",
        summary=output.summary or "",
        text=output.text or "",
        id=check.id,
    )
