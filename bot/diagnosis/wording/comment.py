"""The summary comment, and the check run that repeats it."""

import json
from collections import defaultdict
from collections.abc import Iterator

from msgspec import structs

from bot.config.schema import CONFIG_PATH
from bot.diagnosis.model import Published
from bot.diagnosis.wording import verdicts
from bot.diagnosis.wording.answer import answer
from bot.diagnosis.wording.report import Report, describe_excused_wait, describe_obstacle, describe_wait, headline, icon
from bot.diagnosis.wording.verdicts import Room
from bot.markdown import LONGEST_COMMENT, MARKER, alert, bullets, code, commit_link, counted, link, listed
from bot.merge import stack_wording
from bot.merge.queue import wording as queue_wording
from bot.model.diagnosis import Diagnosis
from bot.model.jobs import OwnCheck
from bot.skips.wording.section import skip_sections

_ROOMS = (Room(25, 5, 8), Room(15, 3, 4), Room(8, 2, 2), Room(3, 1, 1), Room(1, 1, 1), Room(0, 0, 0))
_MOST_LINKS = 10
_MOST_SEVS = 5
_MOST_PROBLEMS = 5


def render_comment(report: Report) -> str:
    """Lists get shorter until it fits. The totals stay true, and no markup is cut."""
    top, skips = list(_top(report)), skip_sections(report)
    for room in _ROOMS:
        body = "\n\n".join([*top, *verdicts.sections(report, room), *skips])
        if len(body.encode()) <= LONGEST_COMMENT:
            return body
    return "\n\n".join([MARKER, *_verdict(report)])


def published_with_progress(published: Published, before: Report, after: Report) -> Published | None:
    """Rewrites only the parts that tell of pending jobs, so it needs no findings. None if it would not fit."""
    comment, check = published.comment and _with_progress(published.comment, before, after), published.check
    if check:
        summary, diagnosis = _with_progress(check.summary, before, after), after.diagnosis
        check = structs.replace(check, title=headline(diagnosis), summary=summary, text=verdicts_json(diagnosis))
    longest = max(len(text.encode()) for text in (comment or "", check.summary if check else ""))
    return Published(comment, check) if longest <= LONGEST_COMMENT else None


def _with_progress(body: str, before: Report, after: Report) -> str:
    body = body.replace(f"\n{_heading(before.diagnosis)}\n", f"\n{_heading(after.diagnosis)}\n", 1)
    for room in _ROOMS:
        old, new = ("".join(verdicts.sections(report, room, ["pending"])) for report in (before, after))
        if old in body:
            return body.replace(old, new, 1)
    return body


def _top(report: Report) -> Iterator[str]:
    diagnosis, change = report.diagnosis, report.diagnosis.change
    links = [link("Details", report.details_url)] if report.details_url else []
    links += [
        link(item.title, item.url.replace("{pr}", str(change.number)).replace("{sha}", change.head))
        for item in report.config.links[:_MOST_LINKS]
    ]
    yield MARKER
    if links:
        yield "🔗 " + " · ".join(links)
    if diagnosis.sevs:
        sevs = listed([link(issue.title, issue.html_url) for issue in diagnosis.sevs], _MOST_SEVS)
        yield alert("WARNING", f"**{counted(len(diagnosis.sevs), 'Active SEV')}:** {sevs}")
    yield from _verdict(report)
    if report.problems:
        yield _problems(report)
    yield from stack_wording.context(change)
    yield from report.notes
    if diagnosis.obstacles:
        yield bullets([describe_obstacle(obstacle) for obstacle in diagnosis.obstacles], 5)
    if waits := [describe_wait(wait) for wait in diagnosis.waits if wait.kind not in ("job", "run", "no_jobs")]:
        yield f"Waiting for {listed(waits)}."
    if diagnosis.excused_waits:
        yield bullets([describe_excused_wait(*excused) for excused in diagnosis.excused_waits], 5)
    if diagnosis.unreported:
        names = listed([code(name) for name in diagnosis.unreported])
        yield f"{names} usually reports, but has not within 30 minutes. Checkup no longer waits for it."
    if diagnosis.required_by_github:
        required = listed([code(name) for name in diagnosis.required_by_github])
        yield (
            f"GitHub's rules for {code(change.branch)} require {required}, "
            "so GitHub will still block the merge. A maintainer can require the `Checkup` check instead."
        )


def _verdict(report: Report) -> Iterator[str]:
    diagnosis, url = report.diagnosis, report.repository_url
    if report.ejection:
        yield f"## ⚠️ {queue_wording.HEADLINE}"
        yield queue_wording.what_failed(report.ejection, url)
    # Beside a failure in the queue, "No Failures" and "nothing for you to fix" would mislead.
    if not report.ejection or diagnosis.blocking:
        yield _heading(diagnosis)
        yield answer(report)
    head, base = commit_link(url, diagnosis.change.head), commit_link(url, diagnosis.change.merge_base)
    yield f"<sub>As of commit {head} with merge base {base}</sub>"


def _heading(diagnosis: Diagnosis) -> str:
    return f"## {icon(diagnosis)} {headline(diagnosis)}"


def _problems(report: Report) -> str:
    file = link(CONFIG_PATH, f"{report.repository_url}/blob/HEAD/{CONFIG_PATH}")
    lines = [
        f"{f'Line {problem.line}: ' if problem.line else ''}{code(problem.message, 400)}" for problem in report.problems
    ]
    intro = f"{file} is invalid. Until it is fixed, Checkup uses its defaults and merges nothing."
    return alert("CAUTION", f"{intro}\n{bullets(lines, _MOST_PROBLEMS)}")


def render_check(report: Report) -> OwnCheck:
    diagnosis = report.diagnosis
    return OwnCheck(
        diagnosis.state,
        headline(diagnosis),
        render_comment(structs.replace(report, notes=(), ejection=None)),
        verdicts_json(diagnosis),
    )


def verdicts_json(diagnosis: Diagnosis) -> str:
    """`{verdict: [job]}`, blocking jobs first. If it does not fit, `cut` says so."""
    names: dict[str, list[str]] = defaultdict(list)
    room = LONGEST_COMMENT
    for item in sorted(diagnosis.verdicts, key=lambda item: (not item.blocks, item.verdict == "pending")):
        room -= len(json.dumps(item.job.full_name)) + 2
        if room < 0:
            return json.dumps({**names, "cut": True})
        names[item.verdict].append(item.job.full_name)
    return json.dumps(names)
