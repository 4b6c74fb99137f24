"""When the results of many commits last changed, for one request."""

from collections.abc import Collection
from datetime import datetime

import msgspec
from msgspec import Struct

from bot.github.client import Client, decode
from bot.model.github import Identity

_COMMITS_AT_ONCE = 50  # GitHub ends a query after ten seconds
_FRAGMENT = (
    "fragment results on Commit { checkSuites(last: 100) { nodes { updatedAt app { databaseId } } } "
    "status { contexts { createdAt } } }"
)


class _App(Struct, rename="camel"):
    database_id: int | None


class _Suite(Struct, rename="camel"):
    updated_at: datetime
    app: _App | None


class _Suites(Struct):
    nodes: list[_Suite | None] | None


class _Context(Struct, rename="camel"):
    created_at: datetime


class _Status(Struct):
    contexts: list[_Context]


class _Commit(Struct, rename="camel"):
    check_suites: _Suites | None
    status: _Status | None


async def last_results(api: Client, shas: Collection[str], me: Identity) -> dict[str, datetime]:
    """Checkup's own check does not count. A commit without results, or that GitHub cannot show, is left out."""
    ordered = sorted(shas)
    found: dict[str, datetime] = {}
    for start in range(0, len(ordered), _COMMITS_AT_ONCE):
        batch = {f"c{index}": sha for index, sha in enumerate(ordered[start : start + _COMMITS_AT_ONCE])}
        declared = "".join(f", ${name}: GitObjectID!" for name in batch)
        fields = " ".join(f"{name}: object(oid: ${name}) {{ ...results }}" for name in batch)
        selection = f"repository(owner: $owner, name: $name) {{ {fields} }}"
        document = f"query($owner: String!, $name: String!{declared}) {{ {selection} }} {_FRAGMENT}"
        reply = await api.query(document, owner=api.owner, name=api.name, **batch)
        commits = decode(dict[str, _Commit | None], msgspec.json.encode((reply.data or {}).get("repository")))
        found |= {batch[name]: max(times) for name, one in commits.items() if one and (times := _times(one, me))}
    return found


def _times(commit: _Commit, me: Identity) -> list[datetime]:
    suites = filter(None, (commit.check_suites.nodes if commit.check_suites else None) or ())
    times = [suite.updated_at for suite in suites if not (suite.app and suite.app.database_id == me.app_id)]
    return times + [context.created_at for context in (commit.status.contexts if commit.status else ())]
