"""Flaky tests, ranked by the pull requests that they hit."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date, datetime, timedelta

from msgspec import Struct

from bot.diagnosis.flakiness import HISTORY
from bot.diagnosis.wording.verdicts import proof_words
from bot.model.diagnosis import Proof
from bot.trunk import store as trunk_store
from bot.trunk.flake_counts import trunk_flakes
from bot.trunk.flakes import FlakeHistory, FlakeHit
from bot.web.pages import store
from bot.web.pages.request import PageContext, PageNumber, Paging, Words, has_words, paged

_LISTED = 50


class FlakyFilters(Struct, frozen=True):
    q: Words = ""
    page: PageNumber = 1


class Day(Struct, frozen=True):
    day: date
    runs: int  # on the default branch
    failures: int
    pulls: int  # that it last hit on this day


class FlakyTest(Struct, frozen=True):
    name: str
    message: str
    job: str
    proof: Proof
    pulls: list[int]  # the last to be hit comes first
    runs: int
    failures: int
    history: list[Day]


class FlakyView(Struct, frozen=True):
    filters: FlakyFilters
    branch: str
    days: int
    counted_at: datetime | None
    tests: Paging[FlakyTest]
    diagnosed: list[int]  # the pull requests among them that have a page


async def flaky_page(ctx: PageContext) -> FlakyView:
    filters, branch, start = ctx.filters(FlakyFilters, "flaky"), ctx.repo.default_branch, ctx.now - HISTORY
    counted = await trunk_flakes(ctx.database, ctx.repo.id, (await ctx.tips()).get(branch, ""), ctx.now)
    on_trunk = counted.tests if counted else {}
    counts = dict.fromkeys(on_trunk, 0) | await trunk_store.flake_hit_counts(ctx.database, ctx.repo.id, start)
    failures = {key: sum(history.failures.values()) for key, history in on_trunk.items()}
    ranked = sorted(counts, key=lambda key: (-counts[key], -failures.get(key, 0), key))
    wanted = None if filters.q else paged(ranked, filters.page, _LISTED).items
    hits = defaultdict(list)
    for hit in await trunk_store.flake_hits(ctx.database, ctx.repo.id, start, wanted):
        hits[hit.flake.key].append(hit)
    if filters.q:
        ranked = [key for key in ranked if has_words(_words(hits[key], on_trunk.get(key), branch), filters.q)]
    shown = paged(ranked, filters.page, _LISTED)
    days = [start.date() + timedelta(days=offset) for offset in range(HISTORY.days + 1)]
    tests = [_test(hits[key], on_trunk.get(key), days) for key in shown.items if hits[key] or key in failures]
    diagnosed = await store.diagnosed_among(ctx.database, ctx.repo.id, {one for test in tests for one in test.pulls})
    return FlakyView(filters, branch, HISTORY.days, counted.as_of if counted else None, shown.of(tests), diagnosed)


def _words(hits: Sequence[FlakeHit], on_trunk: FlakeHistory | None, branch: str) -> str:
    flakes = [one.flake for one in (on_trunk, *hits) if one]
    words = (f"{one.name} {one.message} {one.job} {proof_words(one.proof, branch)}" for one in flakes)
    return " ".join([*words, *(f"#{hit.number}" for hit in hits)])


def _test(hits: Sequence[FlakeHit], on_trunk: FlakeHistory | None, days: Sequence[date]) -> FlakyTest:
    on_trunk = on_trunk or FlakeHistory(hits[0].flake, {}, {})
    flake, pulls = on_trunk.flake, Counter(hit.at.date() for hit in hits)
    history = [Day(day, on_trunk.runs.get(day, 0), on_trunk.failures.get(day, 0), pulls[day]) for day in days]
    runs, failures = sum(day.runs for day in history), sum(day.failures for day in history)
    numbers = [hit.number for hit in hits]
    return FlakyTest(flake.name, flake.message, flake.job, flake.proof, numbers, runs, failures, history)
