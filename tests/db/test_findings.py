"""Many jobs with the same many findings."""

import random
from datetime import UTC, datetime, timedelta

from msgspec import structs
from sqlalchemy import delete, func, select

from bot.db import findings, retention
from bot.db.database import opened
from bot.db.schema import commits, facts, finding_batches
from bot.diagnosis.excerpts import own_lines, with_few_excerpts
from bot.diagnosis.packages import NamedPackages
from bot.model.findings import Finding, Reading
from bot.model.jobs import Evidence

NOW = datetime(2027, 1, 1, tzinfo=UTC)


def evidence(tests):
    found = (
        Finding("test", "boom", random.Random(test).randbytes(16).hex(), f"test_{test}", line=line, excerpt=f"{line}")
        for line, test in enumerate(tests, 1)
    )
    return with_few_excerpts(Evidence(Reading(tuple(found))))


def size(database, column):
    with database.engine.connect() as sql:
        return sql.scalar(select(func.sum(func.length(column)))) or 0


async def test_a_finding_is_stored_once_whatever_the_order_and_the_lines(tmp_path):
    with opened(f"sqlite:///{tmp_path}/checkup.db") as database:
        await findings.save_evidence(database, 1, "first", evidence(range(1000)), NOW)
        once = size(database, finding_batches.c.findings)
        for job in range(10):
            saved = evidence([*random.Random(job).sample(range(1000), 990), 2000 + job])
            await findings.save_evidence(database, 1, f"job {job}", saved, NOW)
            assert await findings.evidence(database, 1, f"job {job}") == saved
        assert size(database, finding_batches.c.findings) == once
        assert size(database, facts.c.value) < 11 * once / 5


async def test_a_job_whose_batch_is_lost_is_read_again(tmp_path):
    with opened(f"sqlite:///{tmp_path}/checkup.db") as database:
        await findings.save_evidence(database, 1, "job", evidence(range(5000, 5200)), NOW)
        await database.run(lambda sql: sql.execute(delete(finding_batches)), writing=True)
        assert await findings.evidence(database, 1, "job") is None


async def test_a_batch_stays_while_a_commit_may_refer_to_it(tmp_path):
    with opened(f"sqlite:///{tmp_path}/checkup.db") as database:
        for repo_id in (1, 2):
            await findings.save_evidence(database, repo_id, "job", evidence(range(200)), NOW)
        with database.engine.begin() as sql:
            sql.execute(
                commits.insert().values(repo_id=1, sha="a", committed_at=NOW, message="", author="", settled=True)
            )
            for statements in retention.expired(NOW + timedelta(days=100)):
                for statement in statements:
                    sql.execute(statement)
            assert sql.scalars(select(finding_batches.c.repo_id)).all() == [1]


def test_what_a_verdict_reads_in_an_excerpt_is_kept():
    many = evidence(range(200))
    excerpt = "C:\\Lib\\site-packages\\click\\core.py:7: in main\nFAILED test_last - boom\nFAILED test_other - boom"
    last = Finding("test", "boom", "last", "test_last", line=900, excerpt=excerpt)
    loose = structs.replace(last, test=None)
    *_, cut, kept = with_few_excerpts(many.with_findings([*many.reading.findings, last, loose])).reading.findings
    assert (cut.line, own_lines(cut), kept) == (None, ["FAILED test_last - boom"], loose)
    assert NamedPackages(cut).has("python", "click")
