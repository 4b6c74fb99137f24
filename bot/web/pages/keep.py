"""Keeping what only a pull request's page needs, so that viewing it asks nothing of GitHub."""

from collections.abc import Sequence
from contextlib import suppress

from bot.concurrency import each
from bot.context.repo import Repo
from bot.diagnosis.baseline import findings_of
from bot.diagnosis.flakiness import HISTORY
from bot.diagnosis.gather import retried
from bot.diagnosis.gather.examine import Examined
from bot.diagnosis.publish import report_of
from bot.diagnosis.store.retried import with_findings
from bot.github import actions
from bot.github.errors import GitHubError
from bot.model.diagnosis import Change, Diagnosis
from bot.model.jobs import Job, Run
from bot.skips.wording.section import skip_sections
from bot.trunk.flake_counts import keep_hits, keep_retry_hits
from bot.web.pages import store
from bot.web.pages.store import PageNotes, RetriedFailure, RunArtifact

_MOST_RUNS = 5  # whose artifacts are listed
_MOST_FINDINGS = 50  # of a job that passed on a retry


async def keep_for_pages(repo: Repo, examined: Examined) -> None:
    """Call it after the diagnosis is saved."""
    if not repo.hears_webhooks:
        return
    diagnosis, change = examined.diagnosis, examined.diagnosis.change
    await keep_hits(repo, diagnosis)
    mended: list[tuple[Job, str]] = []
    # No verdict rests on these logs.
    with suppress(GitHubError):
        mended = await retried.read(repo, change.head, examined.inputs.results.jobs)
    await _count_known_flakes(repo, change, mended)
    failures = tuple(
        RetriedFailure(job.full_name, job.url, url, job.findings[:_MOST_FINDINGS], len(job.findings))
        for job, url in mended
    )
    _, *skips = skip_sections(report_of(repo, examined)) or [""]
    await store.save_notes(repo.database, repo.id, change.number, PageNotes(failures, "\n\n".join(skips)))
    await _keep_artifacts(repo, diagnosis, examined.snapshot.runs)


async def _count_known_flakes(repo: Repo, change: Change, mended: Sequence[tuple[Job, str]]) -> None:
    """A flake that only an open pull request has may be its own doing, and counts once that is merged."""
    if not (keys := {finding.key for finding in findings_of(job for job, _ in mended)}):
        return
    elsewhere = await with_findings(repo.database, repo.id, keys, repo.now - HISTORY, repo.now)
    known = {finding.key for finding in findings_of(one.job for one in elsewhere)}
    await keep_retry_hits(repo, change.number, change.head, mended, known)


async def _keep_artifacts(repo: Repo, diagnosis: Diagnosis, runs: Sequence[Run]) -> None:
    blocking = {item.job.run_id for item in diagnosis.blocking if item.job.failed and item.job.has_attempts}
    wanted = [run for run in runs if run.ended and run.id in blocking]
    if wanted:
        listed = await each(_artifacts(repo, run) for run in wanted[:_MOST_RUNS])
        artifacts = [artifact for of_run in listed for artifact in of_run]
        await store.save_artifacts(repo.database, repo.id, diagnosis.change.number, artifacts)


async def _artifacts(repo: Repo, run: Run) -> tuple[RunArtifact, ...]:
    async def read() -> tuple[RunArtifact, ...]:
        listed = await actions.artifacts(repo.api, run.id)
        return tuple(RunArtifact(run.id, item.id, item.name, item.size_in_bytes) for item in listed if not item.expired)

    # No verdict rests on this list, and the page links to GitHub's.
    with suppress(GitHubError):
        return await repo.remember(f"artifacts:{run.id}:{run.attempt}", tuple[RunArtifact, ...], read)
    return ()
