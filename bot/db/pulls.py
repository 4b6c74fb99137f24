"""Pull requests' records and diagnoses."""

from collections.abc import Collection, Sequence
from datetime import datetime

import msgspec
from sqlalchemy import Connection, bindparam, select

from bot.db.database import put, reads, writes
from bot.db.pull_record import PullRecord
from bot.db.schema import diagnoses, pulls
from bot.diagnosis.model import Published
from bot.model.diagnosis import Diagnosis

_decode = msgspec.json.Decoder(PullRecord).decode
# Built once: building a statement takes longer than running it.
_RECORDS = select(pulls.c.record).where(pulls.c.repo_id == bindparam("repo_id"))
_BY_NUMBER = _RECORDS.where(pulls.c.number.in_(bindparam("numbers")))
_OPEN = _RECORDS.where(pulls.c.is_open)
_OPEN_AT = _OPEN.where(pulls.c.head == bindparam("head"))


@reads
def records(connection: Connection, repo_id: int, numbers: Collection[int]) -> dict[int, PullRecord]:
    found = connection.scalars(_BY_NUMBER, {"repo_id": repo_id, "numbers": list(numbers)})
    return {record.number: record for record in map(_decode, found)}


@reads
def open_records(connection: Connection, repo_id: int, head: str | None = None) -> list[PullRecord]:
    found = connection.scalars(_OPEN_AT if head else _OPEN, {"repo_id": repo_id, "head": head})
    return list(map(_decode, found))


@writes
def save_records(connection: Connection, repo_id: int, saved: Sequence[PullRecord], *, replace: bool = True) -> None:
    rows = [
        {
            "repo_id": repo_id,
            "number": record.number,
            "head": record.head,
            "is_open": record.is_open,
            "updated_at": record.updated_at,
            "record": msgspec.json.encode(record),
        }
        for record in saved
    ]
    put(connection, pulls, rows, replace=replace)


@writes
def save_diagnosis(
    connection: Connection, repo_id: int, diagnosis: Diagnosis, now: datetime, published: Published | None = None
) -> None:
    row = {"repo_id": repo_id, "number": diagnosis.change.number, "stored_at": now}
    documents = {"diagnosis": msgspec.json.encode(diagnosis), "published": published and msgspec.json.encode(published)}
    put(connection, diagnoses, [{**row, **documents}])


@reads
def diagnosis(connection: Connection, repo_id: int, number: int) -> Diagnosis | None:
    query = select(diagnoses.c.diagnosis).where(diagnoses.c.repo_id == repo_id, diagnoses.c.number == number)
    found = connection.scalar(query)
    return msgspec.json.decode(found, type=Diagnosis) if found else None


@reads
def published(connection: Connection, repo_id: int, number: int) -> Published | None:
    query = select(diagnoses.c.published).where(diagnoses.c.repo_id == repo_id, diagnoses.c.number == number)
    found = connection.scalar(query)
    return msgspec.json.decode(found, type=Published) if found else None


@reads
def pulls_at(connection: Connection, repo_id: int, head: str) -> set[int]:
    """Their numbers, open or not."""
    return set(connection.scalars(select(pulls.c.number).where(pulls.c.repo_id == repo_id, pulls.c.head == head)))
