"""A database that revision 0001 wrote, under today's server."""

import json

from sqlalchemy import delete, select, text, update

from bot.db import pulls
from bot.db.database import opened
from bot.db.schema import diagnoses, facts, trunk_jobs
from bot.sandbox.stage import Stage
from tests.stories import NO_RETRIES, READ, RETRY, job, verdicts

SHARDS = ["test (1, 2, linux.arm64)", "test (2, 2, linux.arm64)"]


def as_the_first_release_wrote_it(url):
    with opened(url) as database, database.engine.begin() as sql:
        for row in sql.execute(select(trunk_jobs)).all():
            jobs = json.loads(row.jobs)
            for one in jobs:
                if evidence := one.get("evidence"):
                    old = [
                        {key: found[key] for key in ("kind", "message", "test")}
                        for found in evidence["reading"]["findings"]
                    ]
                    one["evidence"] = {"reading": {"findings": [found | {"signature": "old"} for found in old]}}
            here = (trunk_jobs.c.sha == row.sha, trunk_jobs.c.family == row.family)
            sql.execute(
                update(trunk_jobs).where(*here).values(family=f"{row.family} of old", jobs=json.dumps(jobs).encode())
            )
        diagnosis = json.loads(sql.scalar(select(diagnoses.c.diagnosis)))
        for item in diagnosis["verdicts"]:
            item["not_run"] = [one["name"] for one in item.pop("untested")]
            del item["totals"], item["job"]["evidence"]["reading"]["packed"]
        del diagnosis["overview"]
        sql.execute(update(diagnoses).values(diagnosis=json.dumps(diagnosis).encode()))
        sql.execute(delete(facts))
        for table in (
            "landed_pulls",
            "pull_findings",
            "retried_jobs",
            "breaks",
            "break_hits",
            "sessions",
            "finding_batches",
        ):
            sql.execute(text(f"DROP TABLE {table}"))
        for change in (
            "ALTER TABLE subjects RENAME COLUMN priority TO urgency",
            "ALTER TABLE subjects DROP COLUMN task_priority",
            "ALTER TABLE subjects DROP COLUMN progress_at",
            "ALTER TABLE subjects ADD COLUMN relayed_at FLOAT",
            "CREATE INDEX ix_subjects_relayed_at ON subjects (relayed_at)",
            "ALTER TABLE replicas DROP COLUMN executor_id",
            "ALTER TABLE diagnoses DROP COLUMN page_notes",
            "ALTER TABLE diagnoses DROP COLUMN published",
            "ALTER TABLE subjects DROP COLUMN events",
            "ALTER TABLE subjects DROP COLUMN read_at",
            "ALTER TABLE commits DROP COLUMN read_at",
        ):
            sql.execute(text(change))
        sql.execute(text("UPDATE alembic_version SET version_num = '0001'"))


async def test_a_flake_stays_one_before_the_history_is_read_again(monkeypatch):
    async with Stage(config=NO_RETRIES) as stage:
        repo = stage.repo
        repo.run("base", [job(RETRY, SHARDS[0]), job(name=SHARDS[1])])
        repo.rerun("base", [job(name=SHARDS[0])])
        cut_short = job(name="smoke", steps=[{"name": "Unit", "log": READ}, {"name": "Soak", "result": "skipped"}])
        for name in ("c1", "c2", "c3", "c4"):
            repo.commit(name)
            repo.run(name, [*(job(name=shard) for shard in SHARDS), cut_short])
        repo.open(1)
        repo.run("pr1", [cut_short])
        await stage.settle()
        await stage.stop()
        as_the_first_release_wrote_it(stage.settings.database_url)
        with opened(stage.settings.database_url) as database:
            stored = await pulls.diagnosis(database, repo.id, 1)
            assert (stored.state, [one.name for one in stored.verdicts[0].untested]) == ("failure", ["Soak"])

        monkeypatch.setattr("bot.refresh.repository._HISTORY_BUDGET", 0)
        await stage.start()
        repo.open(2)
        repo.run("pr2", [job(name=SHARDS[0]), job(RETRY, SHARDS[1])])
        assert await verdicts(stage, 2) == {"flaky": [f"CI / {SHARDS[1]}"]}

        monkeypatch.undo()
        await stage.sweep()
        with stage.server.database.engine.connect() as sql:
            assert not any("of old" in name for name in sql.scalars(select(trunk_jobs.c.family)))
