"""Whose is it? For each finding, an excuse comes before a doubt, and a doubt before calling it new."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache, partial

from cachetools import LRUCache
from msgspec import structs

from bot.diagnosis.baseline import baseline_at, choose_baseline, findings_of, fixed_by, is_being_tested
from bot.diagnosis.blame import claims_of, fixed_issues, in_changed_file, names_test, paths_meant
from bot.diagnosis.doubts import is_only_prose_or_pictures, other_pulls_doubt, prose_doubt, unrelated_pulls
from bot.diagnosis.flakiness import Sighting, flaky_sightings
from bot.diagnosis.runs.families import family, relatives
from bot.diagnosis.sameness import KnownFindings, Likeness, source_lines
from bot.diagnosis.snapshot import Snapshot, TrunkResult
from bot.diagnosis.stated import stated_proofs
from bot.diagnosis.versions import JobVersions
from bot.model.diagnosis import Baseline, Doubt, Judged, Limit, Proof
from bot.model.findings import Finding
from bot.model.jobs import Job
from bot.model.room import is_left_out

MANY_JOBS = 3  # chance does not strike this many jobs of one commit
_RUNS_INDEXED = 8


class Sightings:
    """Findings of other runs, each with the job and commit that had it."""

    def __init__(self, runs: Iterable[tuple[Job, str]] = ()) -> None:
        self._runs: dict[Finding, tuple[Job, str]] = {}
        for run in runs:
            self._runs.update(dict.fromkeys(run[0].findings, run))
        self.known = KnownFindings(self._runs)

    @classmethod
    def of(cls, sha: str, jobs: Iterable[Job]) -> "Sightings":
        return cls((job, sha) for job in jobs)

    def __getitem__(self, finding: Finding) -> Sighting:
        return Sighting(finding, *self._runs[finding])


class Flakes(Sightings):
    """Findings that went away again, each with the proof."""

    def __init__(self, flaky: Iterable[tuple[Sighting, Proof]]) -> None:
        self._runs = {}
        self.proofs: dict[str, Proof] = {}
        for seen, proof in flaky:
            self._runs[seen.finding] = seen.job, seen.sha
            self.proofs[seen.finding.signature] = proof
        self.known = KnownFindings(self._runs)


class FamilyHistory:
    """What the base branch's recent runs say about a family."""

    def __init__(self, results: Sequence[TrunkResult]) -> None:
        self.results = results
        self.all_findings = KnownFindings(findings_of(job for result in results for job in result.jobs))
        self.flaky = Flakes(flaky_sightings(results))
        self.fixed_by = cache(partial(fixed_by, history=results))
        self.is_cut = any(is_left_out(job) for result in results for job in result.jobs)


class Attribution:
    """What holds for all the jobs of one snapshot, worked out once."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.fixed_issues = fixed_issues(snapshot.change, snapshot.repository_url)
        self.claims = claims_of(snapshot.change)
        self.is_prose = snapshot.change.all_files_known and is_only_prose_or_pictures(snapshot.change.files)
        self.unrelated_pulls = unrelated_pulls(snapshot.change, snapshot.failing_pulls)
        self.retried = Flakes(
            (Sighting(finding, one.job, one.sha), Proof("passed_on_retry", one.passed_url, one.sha))
            for one in snapshot.trunk.retried
            for finding in one.job.findings
        )
        # Shards share these. Only the last are kept, since each may index thousands of findings.
        self.sightings = lru_cache(_RUNS_INDEXED)(Sightings.of)
        self._histories: LRUCache[str, FamilyHistory] = LRUCache(_RUNS_INDEXED)

    @cached_property
    def jobs_with(self) -> Counter[str]:
        """In how many jobs of the head each failure stands."""
        return Counter(key for job in self.snapshot.jobs for key in {finding.key for finding in job.findings})

    def history(self, job: Job) -> FamilyHistory:
        stored = self.snapshot.trunk.history.get(family(job), ())
        results = [TrunkResult(result.sha, relatives(job, result.jobs)) for result in stored]
        # Shards share their history. Jobs that only look like shards each have their own.
        is_whole = all(len(own.jobs) == len(result.jobs) for own, result in zip(results, stored, strict=True))
        key = family(job) if is_whole else job.key
        if key not in self._histories:
            self._histories[key] = FamilyHistory(results)
        return self._histories[key]


class JobAttribution:
    """Judges the findings of one failed job."""

    def __init__(self, shared: Attribution, job: Job) -> None:
        self._shared, self._snapshot, self._job = shared, shared.snapshot, job
        self._base = base = shared.snapshot.trunk.about(job)
        self.history = shared.history(job)
        self.lacks_history = self.history.is_cut or any(is_left_out(one.job) for one in shared.snapshot.trunk.retried)
        self.baseline = baseline = choose_baseline(job, base.candidates)
        self._on_baseline = shared.sightings(baseline.sha, baseline.failed) if baseline else Sightings()
        nearer = base.candidates[: [result.sha for result in base.candidates].index(baseline.sha)] if baseline else ()
        # A commit that may hold the fix is still being tested.
        self.awaits_baseline = any(is_being_tested(job, result) for result in nearer)
        self._following = baseline_at(job, base.following) if nearer and base.following else None
        following = shared.sightings(self._following.sha, self._following.failed) if self._following else Sightings()
        self._on_following = following.known
        self.newest = newest = baseline_at(job, base.newest) if base.newest else None
        self._on_newest = shared.sightings(newest.sha, newest.failed) if newest else Sightings()
        self._repeated = KnownFindings(
            findings_of(earlier for earlier in shared.snapshot.earlier_failures if earlier.full_name == job.full_name)
        )
        self.versions = JobVersions(shared.snapshot, job, baseline, self.history.results)
        self.excusing_jobs: dict[str, Job] = {}  # whose runs gave an excuse so far, by key
        self._grounds: dict[tuple[Proof | None, Doubt | None], tuple[Proof | None, Doubt | None]] = {}

    def judge(self, finding: Finding) -> Judged:
        """Findings with equal grounds share them, to save memory."""
        judged = self._judge(finding)
        grounds = judged.proof, judged.doubt
        return Judged(finding, *self._grounds.setdefault(grounds, grounds), judged.limit)

    def _judge(self, finding: Finding) -> Judged:
        if self._is_on_added_line(finding):
            return Judged(finding, limit="added_line")
        on_branch = [*self._from_baseline(finding), *self._from_later_results(finding)]
        # A later result that has the finding makes it needless to wait for a nearer one.
        answers = [*(reversed(on_branch) if self.awaits_baseline else on_branch), *self._from_flakiness(finding)]
        best = next((answer for answer in answers if answer.proof), None)
        if best is None:
            answers += [Judged(finding, doubt=doubt) for doubt in self._doubts(finding) if doubt]
            best = min(answers, key=lambda answer: not answer.doubt, default=Judged(finding))
            best = structs.replace(best, limit=next((answer.limit for answer in answers if answer.limit), None))
        if not (answers and self._is_said_to_be_fixed(finding)):
            return best
        if best.proof and best.proof.is_of_branch:
            return Judged(finding, doubt=Doubt("still_fails", best.proof.url, best.proof.subject), limit="claims_fix")
        return Judged(finding, doubt=best.doubt, limit="claims_fix")

    def _doubts(self, finding: Finding) -> Iterator[Doubt | None]:
        yield self.versions.doubt(finding)
        yield other_pulls_doubt(finding, self._shared.unrelated_pulls)
        if self._shared.is_prose:
            yield prose_doubt(finding, self._snapshot.change)

    def _from_baseline(self, finding: Finding) -> Iterator[Judged]:
        likeness, seen = self._compare(finding, self._on_baseline)
        if seen is None or likeness == "different" or self.baseline is None:
            return
        if doubt := self._doubt_on(finding, likeness, seen, self.baseline):
            yield Judged(finding, doubt=doubt)
        elif self._following and not _has(self._on_following, finding):
            # The fix may have come before the tested commit, or after it.
            yield Judged(finding, doubt=Doubt("fixed_since", self._following.jobs[0].url, self._following.sha))
        else:
            self.excusing_jobs[seen.job.key] = seen.job
            yield Judged(finding, Proof("baseline", seen.job.url, seen.sha))

    def _from_later_results(self, finding: Finding) -> Iterator[Judged]:
        if self.newest is None:
            return
        likeness, seen = self._compare(finding, self._on_newest)
        had_it = (sightings for sightings in self._later_failures if _has(sightings.known, finding))
        if seen is None or likeness == "different":
            if next(had_it, None) and all(job.fully_read for job in self.newest.failed):
                yield Judged(finding, doubt=Doubt("fixed_since", self.newest.jobs[0].url, self.newest.sha))
        elif doubt := self._doubt_on(finding, likeness, seen, self.newest):
            yield Judged(finding, doubt=doubt)
        else:
            self.excusing_jobs[seen.job.key] = seen.job
            # The first is named, so that each further commit does not rewrite the comment.
            earlier = (self._compare(finding, sightings) for sightings in had_it)
            first = next((one for alike, one in earlier if one and alike == "same"), seen)
            yield Judged(finding, Proof("fails_later", first.job.url, first.sha))

    @cached_property
    def _later_failures(self) -> list[Sightings]:
        results = (result for result in self.history.results if result.sha in self._base.later)
        return [self._shared.sightings(one.sha, one.jobs) for one in results if any(job.findings for job in one.jobs)]

    def _doubt_on(self, finding: Finding, likeness: Likeness, seen: Sighting, there: Baseline) -> Doubt | None:
        """Why a like finding of the base branch is no excuse."""
        if finding.is_wrapper:
            return Doubt("wrapper", seen.job.url, seen.sha)
        if likeness not in ("same", "different"):
            return Doubt(likeness, seen.job.url, seen.sha, seen.finding.message)
        if self._may_be_on_added_line(finding):
            return Doubt("unproven", seen.job.url, seen.sha, seen.finding.message)
        if there.pull and not (finding.test or finding.file):
            # Such a job may check each pull request's own title, labels or size.
            return Doubt("merged_with_it", seen.job.url, seen.sha, pulls=(there.pull,))
        return None

    def _from_flakiness(self, finding: Finding) -> Iterator[Judged]:
        change = self._snapshot.change
        stated = stated_proofs(self._snapshot, self._job, finding)
        sightings = list(self._flaky_sightings(finding))
        if not (stated or sightings):
            return
        if in_changed_file(finding, change) or not change.all_files_known:
            yield Judged(finding, limit="changed_file")
            return
        for likeness, seen, proof in sightings:
            if limit := self._limit_on_history(finding):
                yield Judged(finding, limit=limit)
            elif likeness == "same":
                self.excusing_jobs[seen.job.key] = seen.job
                yield Judged(finding, proof)
            elif likeness != "different":
                yield Judged(finding, doubt=Doubt(likeness, seen.job.url, seen.sha, seen.finding.message))
        yield from (Judged(finding, proof) for proof in stated)

    def _flaky_sightings(self, finding: Finding) -> Iterator[tuple[Likeness, Sighting, Proof]]:
        if finding.places > 1 or finding.is_wrapper:
            return
        # A job that never runs on the base branch may check a title or a label, which changes between two tries.
        is_about_code = finding.test or (self.baseline and not self.baseline.pull)
        for flakes in (self.history.flaky, self._shared.retried) if is_about_code else (self.history.flaky,):
            likeness, seen = self._compare(finding, flakes) if flakes.proofs else ("different", None)
            if seen and likeness != "different":
                yield likeness, seen, flakes.proofs[seen.finding.signature]

    def _limit_on_history(self, finding: Finding) -> Limit | None:
        if _has(self._repeated, finding):
            return "repeated"
        return "many_jobs" if self._shared.jobs_with[finding.key] >= MANY_JOBS else None

    def _compare(self, finding: Finding, others: Sightings) -> tuple[Likeness, Sighting | None]:
        change = self._snapshot.change

        def compare(files: tuple[str, ...]) -> tuple[Likeness, Sighting | None]:
            found = others.known.compare(
                finding, lambda path: bool(paths_meant(path, files)), self.history.all_findings
            )
            return found.likeness, others[found.other] if found.other else None

        likeness, seen = compare(change.files)
        if likeness == "other_line" and seen and (moved := self._base.differing.get(seen.sha)):
            likeness, seen = compare((*change.files, *moved))
        if likeness == "same" and not change.all_files_known:
            # Any file may be one that the change touches.
            likeness = others.known.compare(finding, lambda path: True, self.history.all_findings).likeness
        return likeness, seen

    def _is_said_to_be_fixed(self, finding: Finding) -> bool:
        proofs = stated_proofs(self._snapshot, self._job, finding) if self._shared.fixed_issues else ()
        issues = {proof.subject for proof in proofs}
        return bool(
            issues & self._shared.fixed_issues or (finding.test and names_test(self._shared.claims, finding.test))
        )

    def _changed_places(self, finding: Finding) -> Iterator[tuple[str, int, bool]]:
        """Its lines in changed files, and whether their numbers are those of the change's diff."""
        change = self._snapshot.change
        # CI merged the change onto a later commit, which may have moved the lines.
        moved = self._base.differing.get(change.merge_base, ())
        for printed, line in source_lines(finding):
            paths = paths_meant(printed, change.files)
            yield from ((path, line, path in change.added and path not in moved and len(paths) == 1) for path in paths)

    def _is_on_added_line(self, finding: Finding) -> bool:
        added = self._snapshot.change.added
        return any(
            is_sure and any(first <= line <= last for first, last in added[path])
            for path, line, is_sure in self._changed_places(finding)
        )

    def _may_be_on_added_line(self, finding: Finding) -> bool:
        """Whether a compiler's or linter's message may be on an added line. A test is known by its name instead."""
        added = self._snapshot.change.added
        return not finding.test and any(
            not is_sure and added.get(path) != () for path, _, is_sure in self._changed_places(finding)
        )


def _has(known: KnownFindings, finding: Finding) -> bool:
    return known.compare(finding, lambda path: True).likeness != "different"
