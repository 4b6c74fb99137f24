"""The App's work: a subject in, a refresh out."""

from contextlib import suppress
from datetime import timedelta

from msgspec import structs

from bot.context.repo import Memory, Repo
from bot.db import pulls as db_pulls
from bot.db import repos
from bot.db.database import Database
from bot.github import pulls
from bot.github.auth import App
from bot.github.budget import WriteBudget, writing
from bot.github.errors import RateLimited
from bot.model.records import RepoRecord
from bot.queue import intervals
from bot.queue.model import Followup, Priority, Subject
from bot.queue.schedule import Retry, Started
from bot.refresh.installations import Installations
from bot.refresh.progress import follow_webhooks
from bot.refresh.pull import refresh_pull
from bot.refresh.queue_commit import refresh_group
from bot.refresh.repository import refresh_repo, sweep
from bot.rerun.apply import create_label
from bot.runtime import metrics
from bot.skips.refresh import refresh_skips
from bot.trunk.news import follow_commit
from bot.trunk.refresh import refresh_trunk
from bot.trunk.results import refresh_commit

_WHILE_SUSPENDED = timedelta(hours=1)


class Service:
    def __init__(self, github: App, writes: WriteBudget, database: Database, public_url: str | None) -> None:
        self._github = github
        self._writes = writes
        self._database = database
        self._public_url = public_url
        self._memory = Memory()
        self._installations = Installations(github, database)

    async def refresh(self, subject: Subject, started: Started) -> Followup | Retry:
        if subject.kind == "app":
            return await self._installations.refresh_all()
        if subject.kind == "installation":
            return await self._installations.refresh(int(subject.name))
        record = await repos.repo(self._database, subject.repo_id)
        if record is None:
            return Followup()
        installation = await self._installations.record_of(record.installation_id)
        if installation and installation.suspended:
            # Nothing can be read while it is suspended. The first sweep afterwards finds what was missed.
            return Followup(alarm=self._github.site.clock.now() + _WHILE_SUSPENDED if subject.kind == "pull" else None)
        limits = self._github.installation(record.installation_id).transport.limits
        if limits.remaining is not None:
            metrics.requests_left.labels(record.installation_id).set(limits.remaining)
        pause = limits.wait_for(started.priority)
        if not pause and (subject.kind, started.priority) == ("pull", Priority.ROUTINE):
            pause = await self._writes.wait_for_routine(record.installation_id, self._github.site.clock.now())
        if pause and not await self._is_merging(subject):
            return Retry(pause=pause)
        repo = await self._open(record)
        if repo is None:
            return Followup()
        followup = await self._dispatch(repo, subject, started)
        if isinstance(followup, Retry):
            return followup
        used = limits.routine_share_used
        if followup.awaited and subject.kind != "commit":  # whose refresh writes nothing
            used = max(used, await self._writes.routine_share_used(record.installation_id, repo.now))
        return structs.replace(followup, interval=intervals.slowed(followup.interval, used))

    async def _dispatch(self, repo: Repo, subject: Subject, started: Started) -> Followup | Retry:
        match subject.kind:
            case "sweep":
                with writing(Priority.ROUTINE), suppress(RateLimited):  # the next sweep tries again
                    await create_label(repo)
                return await sweep(repo)
            case "repo":
                return await refresh_repo(repo, after_webhook=started.delivery is not None)
            case "pull":
                followed = started.heard and await follow_webhooks(repo, int(subject.name), started.heard)
                return followed or await refresh_pull(repo, int(subject.name), started.looks)
            case "commit":
                deferred = started.heard and await follow_commit(repo, subject.name, started.heard)
                return deferred or await refresh_commit(repo, subject.name)
            case "trunk":
                return await refresh_trunk(repo, subject.name)
            case "skips":
                return await refresh_skips(repo)
            case "group":
                return await refresh_group(repo, subject.name)
            case _:
                raise ValueError(f"{subject.key} is not a repository's")

    async def _is_merging(self, subject: Subject) -> bool:
        numbers = [int(subject.name)] if subject.kind == "pull" else []
        found = await db_pulls.records(self._database, subject.repo_id, numbers)
        return any(record.merge.waiting for record in found.values())

    async def _open(self, record: RepoRecord) -> Repo | None:
        api = self._github.installation(record.installation_id).within(record.full_name)
        if record.since is None:
            found = self._installations.record(await pulls.repository(api), record.installation_id)
            if found.id != record.id:
                return None
            [record] = await repos.save_repos(self._database, [found])
        permissions = await self._github.permissions(record.installation_id)
        identity = await self._github.identity()
        return Repo(record, api, self._database, identity, permissions, self._memory, self._public_url)
