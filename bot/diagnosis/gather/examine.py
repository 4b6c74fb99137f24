"""Reading everything that a diagnosis needs. Any request that fails raises, so no verdict rests on partial data."""

import asyncio
from collections.abc import Collection
from contextlib import nullcontext
from datetime import timedelta

from msgspec import Struct, structs

from bot.concurrency import together
from bot.config.load import LoadedConfig
from bot.context import files
from bot.context.repo import Repo
from bot.diagnosis.diagnose import diagnose
from bot.diagnosis.gather import issues
from bot.diagnosis.gather.baselines import gather_trunk
from bot.diagnosis.gather.changes import pull_change, target_branch
from bot.diagnosis.gather.evidence import EvidenceReader
from bot.diagnosis.gather.other_pulls import failing_alike
from bot.diagnosis.gather.own_runs import own_results
from bot.diagnosis.runs.current import (
    current_jobs,
    current_runs,
    earlier_failures,
    possibly_timed_out,
    under_trunk_names,
)
from bot.diagnosis.runs.facts import Workflows
from bot.diagnosis.runs.families import with_families
from bot.diagnosis.runs.missing import Missing, WorkflowVersions, draft_waits, missing_workflows
from bot.diagnosis.runs.origins import Provenance
from bot.diagnosis.runs.required import requirements, without_review_runs
from bot.diagnosis.snapshot import Snapshot
from bot.github import actions, git
from bot.merge.rules import LoadedRules, mandatory_under_all
from bot.model.diagnosis import Change, Diagnosis, StatedExcuse
from bot.model.github import BranchRules, Issue, Pull
from bot.model.jobs import Job, Results
from bot.skips.changes import skip_obstacles
from bot.skips.model import SkipNews
from bot.skips.news import skip_news
from bot.trunk.results import lineage

_MANY_FINDINGS = 20_000


class Inputs(Struct, frozen=True):
    """What can be read at once, knowing only the head and the branch."""

    results: Results
    rules: BranchRules
    default_tip: str
    loaded: LoadedConfig
    sevs: tuple[Issue, ...]
    merge_rules: LoadedRules | None = None
    excusing_issues: tuple[Issue, ...] | None = None  # given only where today's are not the ones meant
    provenance: Provenance = Provenance()  # for a pull request, whose `results` lack the runs that are not its own
    excuses: tuple[StatedExcuse, ...] = ()
    thorough: bool = False  # a merge hangs on it, so requests are spent on what a lost webhook could hide


class Examined(Struct, frozen=True):
    inputs: Inputs
    snapshot: Snapshot
    diagnosis: Diagnosis
    skips: SkipNews = SkipNews()


async def read_inputs(repo: Repo, head: str, branch: str, thorough: bool = False) -> Inputs:
    async def configured() -> tuple[BranchRules, str, LoadedConfig]:
        rules = await git.branch_rules(repo.api, branch)
        tip = rules.tip if branch == repo.record.default_branch else await files.default_tip(repo) or rules.tip
        return rules, tip, await files.config_at(repo, tip)

    repo.progress("Reading the jobs")
    results, (rules, tip, loaded), sevs = await together(
        repo.results(head, thorough), configured(), issues.open_sevs(repo)
    )
    return Inputs(results, rules, tip, loaded, sevs, await files.merge_rules_at(repo, tip), thorough=thorough)


async def read_pull_inputs(repo: Repo, pull: Pull, thorough: bool = False) -> Inputs:
    inputs = await read_inputs(repo, pull.head.sha, target_branch(repo, pull), thorough)
    results, provenance = await own_results(repo, pull, inputs.results)
    return structs.replace(inputs, results=results, provenance=provenance)


async def examine_pull(
    repo: Repo,
    pull: Pull,
    base_tip: str | None = None,
    refused_reruns: Collection[int] = (),
    excuses: Collection[StatedExcuse] = (),
    thorough: bool = False,
) -> Examined:
    for_this_head = tuple(one for one in excuses if (one.head, one.base) == (pull.head.sha, pull.base.ref))
    inputs = structs.replace(await read_pull_inputs(repo, pull, thorough), excuses=for_this_head)
    change = await pull_change(repo, pull, inputs.rules.tip)
    may_rerun = repo.can_write("actions") and pull.is_open
    retriable = {run.id for run in inputs.results.runs if may_rerun and run.id not in refused_reruns}
    return await examine(repo, change, inputs, base_tip, retriable)


async def examine(
    repo: Repo, change: Change, inputs: Inputs, base_tip: str | None = None, retriable: Collection[int] = ()
) -> Examined:
    """`base_tip` is where the base branch was when the head was pushed."""
    config = inputs.loaded.config
    evidence = EvidenceReader(repo, config.log_rules)
    changed_paths = list(filter(files.is_workflow, change.files))
    workflows = await files.workflows_at(repo, inputs.default_tip)
    results = with_families(under_trunk_names(inputs.results, workflows, changed_paths), workflows)
    mandatory = mandatory_under_all(inputs.merge_rules, change)
    results = without_review_runs(results, workflows, requirements(config, inputs.rules.required_checks, mandatory))
    jobs, versions = await together(
        _counting_jobs(evidence, results),
        _workflow_versions(repo, change, inputs, base_tip),
    )
    failed = [job for job in jobs if job.failed and not job.is_whole_run]
    trunk, earlier, excusing, missing, skips = await together(
        gather_trunk(repo, change, inputs.rules.tip, jobs, config.log_rules, inputs.thorough),
        evidence.attach(earlier_failures(results, failed)),
        _excusing_issues(repo, inputs, jobs),
        _enabled(repo, missing_workflows(change, results.runs, versions, inputs.provenance)),
        skip_news(repo, change, config.skips, inputs.default_tip, jobs),
    )
    waits = [
        *(item.wait for item in missing if item.wait),
        *draft_waits(results, versions, inputs.provenance.draft_runs),
    ]
    snapshot = Snapshot(
        change=change,
        config=config,
        runs=current_runs(results),
        jobs=jobs,
        earlier_failures=earlier,
        trunk=trunk,
        failing_pulls=await failing_alike(repo, change, failed),
        workflows=workflows,
        changed_workflows={path: versions.at_head.get(path) for path in changed_paths},
        expected_workflows=tuple(item.workflow for item in missing if not item.wait),
        waits=tuple(dict.fromkeys(waits)),
        excusing_issues=excusing,
        excuses=inputs.excuses,
        sevs=inputs.sevs,
        github_required=inputs.rules.required_checks,
        mandatory_checks=mandatory,
        obstacles=tuple(skip_obstacles(skips)) if config.skips.require_issue else (),
        retriable_runs=frozenset(retriable),
        repository_url=repo.url,
    )
    return Examined(inputs, snapshot, await _diagnose(repo, snapshot), skips)


async def _diagnose(repo: Repo, snapshot: Snapshot) -> Diagnosis:
    """Large ones take turns: side by side they would be no faster, and their memory would add up."""
    is_large = sum(len(job.findings) for job in snapshot.jobs) > _MANY_FINDINGS
    async with repo.memory.lock("large diagnosis") if is_large else nullcontext():
        return await asyncio.to_thread(diagnose, snapshot)


async def _excusing_issues(repo: Repo, inputs: Inputs, jobs: tuple[Job, ...]) -> tuple[Issue, ...]:
    given = inputs.excusing_issues
    return await issues.excusing_issues(repo, jobs, inputs.thorough) if given is None else given


async def _counting_jobs(evidence: EvidenceReader, results: Results) -> tuple[Job, ...]:
    read = {job.key: job for job in await evidence.attach(possibly_timed_out(results))}
    known = structs.replace(results, jobs=tuple(read.get(job.key, job) for job in results.jobs))
    return await evidence.attach(current_jobs(known))


async def _workflow_versions(repo: Repo, change: Change, inputs: Inputs, base_tip: str | None) -> WorkflowVersions:
    tip = inputs.rules.tip
    changed = list(filter(files.is_workflow, change.files))
    on_base, at_push, at_head = await together(
        files.workflows_at(repo, tip),
        files.workflows_at(repo, base_tip or tip),
        files.workflows_at(repo, change.head, changed) if changed else asyncio.sleep(0, {}),
    )
    is_default = change.branch == repo.record.default_branch
    return WorkflowVersions(on_base, at_push, changed, at_head, None if is_default else await _on_default(repo, inputs))


async def _on_default(repo: Repo, inputs: Inputs) -> tuple[Workflows, Workflows]:
    """The default branch's workflows now, and when the head's first run began."""
    now = await files.workflows_at(repo, inputs.default_tip)
    if not inputs.results.runs or not any(one and one.target_triggers for one in now.values()):
        return now, now
    began = min(run.created_at for run in inputs.results.runs)
    commits = await lineage(repo, inputs.default_tip, until=began + timedelta(seconds=1))
    return now, await files.workflows_at(repo, commits[-1].sha)


async def _enabled(repo: Repo, missing: list[Missing]) -> list[Missing]:
    disabled = await actions.disabled_workflows(repo.api) if missing else frozenset()
    return [item for item in missing if item.workflow.path not in disabled]
