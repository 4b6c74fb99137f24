"""Following the App's installations and their repositories. Each installation has a task of its own."""

from msgspec import structs

from bot.db import repos
from bot.db.database import Database
from bot.github.auth import App
from bot.model.github import Repository
from bot.model.records import InstallationRecord, RepoRecord
from bot.queue import intervals, schedule
from bot.queue.model import APP, Followup, Subject


class Installations:
    def __init__(self, github: App, database: Database) -> None:
        self._github = github
        self._database = database
        self._clock = github.site.clock

    async def refresh_all(self) -> Followup:
        listed = {
            found.id: InstallationRecord(found.permissions, suspended=found.suspended_at is not None)
            for found in await self._github.installations()
        }
        await repos.save_installations(self._database, listed, self._clock.now())
        return Followup(alarm=self._clock.now() + intervals.SWEEP)

    async def refresh(self, installation_id: int) -> Followup:
        installation = await self.record_of(installation_id)
        known = await repos.repos_of(self._database, installation_id)
        if installation and installation.suspended:
            # No webhook would say that a repository has turned private, so its pages must stop being public.
            for record in known:
                await repos.hide(self._database, record.id)
            return Followup()
        found = await self._github.repositories(installation_id) if installation else []
        await repos.save_repos(self._database, [self.record(one, installation_id) for one in found])
        await schedule.mark(self._database, [Subject("sweep", one.id) for one in found], "sweep", self._clock.now())
        listed = {one.id for one in found}
        for record in known:
            if record.id not in listed:
                await self._follow_missing(record, was_listed=installation is not None)
        return Followup(alarm=self._clock.now() + intervals.SWEEP if installation else None)

    async def record_of(self, installation_id: int) -> InstallationRecord | None:
        installation = await repos.installation(self._database, installation_id)
        if installation:
            self._github.expect_permissions(installation_id, installation.permissions)
        return installation

    def record(self, found: Repository, installation_id: int) -> RepoRecord:
        since = self._clock.latest
        return RepoRecord(
            found.id, installation_id, found.full_name, found.html_url, found.default_branch, found.private, since
        )

    async def _follow_missing(self, record: RepoRecord, was_listed: bool) -> None:
        """Absence from a list deletes nothing yet: the repository may have been transferred, or the list be stale."""
        holder = await self._github.installation_of(record.full_name)
        if holder is None or (holder.id == record.installation_id and was_listed and await self._is_replaced(record)):
            await repos.forget_repo(self._database, record)
        elif holder.id != record.installation_id:
            # Until its new installation lists it, nothing says that its pages may still be public.
            await repos.save_repos(self._database, [structs.replace(record, installation_id=holder.id, private=True)])
            await schedule.mark(self._database, [APP, Subject.installation(holder.id)], "now", self._clock.now())

    async def _is_replaced(self, record: RepoRecord) -> bool:
        """Whether its name now belongs to another repository."""
        found = await self._github.installation(record.installation_id).within(record.full_name).find(Repository, "")
        return found is None or found.id != record.id
