"""Test reports among an Actions run's artifacts, where they can be tied to one job."""

import asyncio
import re
import tempfile
from collections.abc import Collection, Sequence
from typing import BinaryIO, cast

from bot.findings import UnreadableReport, read_report_archive
from bot.github import actions
from bot.github.actions import Artifact, ListedJob
from bot.github.client import Client
from bot.github.errors import Refused
from bot.model.findings import Reading
from bot.model.jobs import Job

_LARGEST_ARTIFACT = 50 * 2**20
_MOST_ARTIFACTS = 5
_REPORT_NAME = re.compile(r"[jnx]unit|trx|surefire|test|spec|report|result", re.IGNORECASE)
_WORD = re.compile(r"[a-z0-9]+(?:\.[0-9]+)*")


async def read_reports(api: Client, job: Job, run: Sequence[ListedJob], uploaded: Collection[int]) -> list[Reading]:
    named = [item for item in await actions.artifacts(api, job.run_id) if _REPORT_NAME.search(item.name)]
    own = [item for item in named if not item.expired and (item.id in uploaded or _maker(item, run) == job.execution)]
    readings = [await _read(api, artifact) for artifact in own[:_MOST_ARTIFACTS]]
    if len(own) > _MOST_ARTIFACTS:
        readings.append(Reading(gap=f"it has more than {_MOST_ARTIFACTS} report artifacts"))
    return [reading for reading in readings if reading]


def _maker(artifact: Artifact, run: Sequence[ListedJob]) -> int | None:
    """The job that made an artifact: the only one running at the time, or the only such one that its name mentions."""
    made = artifact.created_at
    running = [
        job
        for job in run
        if made
        and job.started_at
        and job.conclusion != "skipped"
        and job.created_at <= job.started_at <= made <= (job.completed_at or made)
    ]
    if len(running) > 1:
        words = set(_WORD.findall(artifact.name.lower()))
        running = [job for job in running if set(_WORD.findall(job.name.rpartition("(")[2].lower())) <= words]
    return running[0].id if len(running) == 1 else None


async def _read(api: Client, artifact: Artifact) -> Reading | None:
    too_large = Reading(gap="a report artifact is larger than 50 MB")
    if artifact.size_in_bytes > _LARGEST_ARTIFACT:
        return too_large
    with tempfile.SpooledTemporaryFile(2**20) as file:
        try:
            async for chunk in actions.artifact_zip(api, artifact.id):
                await asyncio.to_thread(file.write, chunk)
                if file.tell() > _LARGEST_ARTIFACT:
                    return too_large
            return await asyncio.to_thread(read_report_archive, cast(BinaryIO, file))
        except UnreadableReport:
            return Reading(gap="one of its test reports could not be read")
        except Refused as refusal:
            if refusal.is_gone:
                return None
            raise
