"""Relays due subjects to the queue, and runs each subject's task."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial

from bot.db import repos, retention
from bot.db.database import Database, retry_write
from bot.github.clock import Clock
from bot.github.errors import GitHubError, RateLimited, Unavailable
from bot.queue import heartbeat, inbox, schedule
from bot.queue.engine import Engine, launched, new_executor_id
from bot.queue.model import APP, Followup, Subject, Task
from bot.queue.schedule import Retry, Started
from bot.runtime import lease, logs, metrics

log = logging.getLogger(__name__)

RefreshTask = Callable[[Subject, Started], Awaitable[Followup | Retry]]
_RELAY_INTERVAL = 1.0
_LARGE_BATCH = 20  # webhooks in one relay
_BATCH_PAUSE = 0.05  # before the next relay, so that more webhooks are routed together
_STALLED_SECONDS = 10.0
_IDLE_POLL = 0.1  # for the work of other replicas, whose end is not announced
_SETTLE_TRIES = 6  # for each subject


class Scheduler:
    def __init__(self, database: Database, clock: Clock, refresh: RefreshTask, takeover_seconds: float) -> None:
        self._database = database
        self._clock = clock
        self._refresh = refresh
        self._heartbeat = heartbeat.Heartbeat(database, new_executor_id(database), takeover_seconds)
        self._active: set[tuple[str, str]] = set()
        self._news = asyncio.Event()
        self._relayed = asyncio.Event()
        self._relayed_at = time.monotonic()
        self._engine: Engine

    @property
    def is_working(self) -> bool:
        return self._heartbeat.lease.holds and time.monotonic() - self._relayed_at < _STALLED_SECONDS

    def wake(self) -> None:
        self._news.set()

    async def sweep(self) -> None:
        installations = map(Subject.installation, await repos.installation_ids(self._database))
        await schedule.mark(self._database, [APP, *installations], "now", self._clock.now())
        self.wake()

    async def idle(self) -> None:
        """Returns when nothing is due or running."""
        self.wake()
        while True:
            self._relayed.clear()
            if not await schedule.is_busy(self._database, self._clock.now()):
                return
            await _wait(self._relayed, _IDLE_POLL)

    async def settle(self) -> None:
        """Does deferred work now, and returns when none is left but what keeps failing."""
        tries: Counter[Subject] = Counter()
        while True:
            await self.idle()
            failing = [subject for subject, times in tries.items() if times >= _SETTLE_TRIES]
            if not (deferred := await schedule.bring_forward(self._database, failing)):
                return
            tries.update(deferred)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        executor_id = self._heartbeat.executor_id
        async with self._heartbeat.beating(), launched(self._database, executor_id, self._run) as self._engine:
            await self.sweep()
            loops = [asyncio.create_task(self._relay()), asyncio.create_task(self._recover())]
            try:
                yield
            finally:
                for loop in loops:
                    loop.cancel()
                await asyncio.wait(loops)

    async def _recover(self) -> None:
        while True:
            try:
                await self._engine.recover(partial(heartbeat.live_executors, self._database))
            except Exception as error:
                log.warning("Could not look for interrupted tasks: %s", type(error).__name__)
            await asyncio.sleep(self._heartbeat.interval)

    async def _relay(self) -> None:
        while True:
            await _wait(self._news, _RELAY_INTERVAL)
            self._news.clear()
            try:
                routed = await inbox.route_hints(self._database, self._clock.now())
                await self._engine.enqueue(await schedule.due_tasks(self._database, self._clock.now()))
            except Exception:
                log.exception("Could not relay work; it stays stored")
                await asyncio.sleep(_RELAY_INTERVAL)
                continue
            self._relayed_at = time.monotonic()
            self._relayed.set()
            if routed >= _LARGE_BATCH:
                await asyncio.sleep(_BATCH_PAUSE)
                self.wake()

    async def _run(self, task: Task) -> None:
        owner = self._heartbeat.lease
        # A task can be in two queues. `schedule.start` refuses the second copy only if the first is on another replica.
        if (key := (task.key, owner.name)) in self._active:
            return
        self._active.add(key)
        try:
            await self._run_as(owner, task)
        finally:
            self._active.remove(key)

    async def _run_as(self, owner: lease.Lease, task: Task) -> None:
        subject, database, clock = task.subject, self._database, self._clock
        started = await retry_write(lambda: schedule.start(database, task, owner.name, clock.now()))
        if started is None:
            return
        logs.about.set({"subject": subject.key, "delivery": started.delivery})
        lease.current.set(owner)
        began = time.monotonic()
        outcome = await self._attempt(subject, started)
        _account_for(subject, started, outcome, time.monotonic() - began)
        await retry_write(lambda: schedule.finish(database, task, owner.name, started, outcome, clock.now()))
        self.wake()

    async def _attempt(self, subject: Subject, started: Started) -> Followup | Retry:
        limit = asyncio.timeout(schedule.LONGEST_TASK.total_seconds())
        try:
            async with limit:
                if subject == APP:
                    await self._tidy()
                return await self._refresh(subject, started)
        except RateLimited as error:
            return Retry(str(error), error.retry_after, backs_off=not error.retry_after)
        except (GitHubError, lease.Lapsed) as error:
            return Retry(str(error), error.retry_after if isinstance(error, Unavailable) else 0, backs_off=True)
        except Exception as error:
            if limit.expired():
                return Retry("The refresh ran out of time; the logs that it read are kept", backs_off=True)
            log.exception("The refresh broke off")
            return Retry(type(error).__name__, backs_off=True)

    async def _tidy(self) -> None:
        if await retention.tidy(self._database, self._clock.now()):
            await self._engine.forget_history()


def _account_for(subject: Subject, started: Started, outcome: Followup | Retry, seconds: float) -> None:
    if isinstance(outcome, Followup):
        result = "done"
        log.info("Refreshed in %.2f s", seconds)
    elif outcome.error:
        result = "failed"
        level = logging.WARNING if started.tries > 1 or outcome.pause >= 60 else logging.INFO
        log.log(level, "Try %d failed, and will be repeated: %s", started.tries + 1, outcome.error)
    else:
        result = "postponed"
        log.info("Postponed by %.0f s, to leave requests for what is more urgent", outcome.pause)
    metrics.refreshes.labels(subject.kind, result).inc()
    metrics.refresh_seconds.labels(subject.kind).observe(seconds)


async def _wait(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
