"""Records as GraphQL objects: dictionaries, with functions for the fields that are costly or take arguments."""

from collections.abc import Iterator
from functools import partial

from bot.sandbox import rules
from bot.sandbox.api import access
from bot.sandbox.api.routing import Call
from bot.sandbox.records import ApiError, Comment, Event, Issue, Json, Pull, QueueEntry, Review, User
from bot.sandbox.repository import Repository
from bot.sandbox.shapes.accounts import node_id, stamp
from bot.sandbox.shapes.issues import html_url

Record = Repository | Issue | Comment | Review | Event


def _identified(repo: Repository) -> Iterator[tuple[str, int, Record]]:
    yield "R", repo.id, repo
    for topic in repo.issues.values():
        yield ("PR", topic.pull_id, topic) if isinstance(topic, Pull) else ("I", topic.id, topic)
    yield from (("IC", comment.id, comment) for comment in repo.comments.values())
    yield from (("PRR", review.id, review) for pull in repo.pulls.values() for review in pull.reviews)
    yield from (("E", event.id, event) for pull in repo.pulls.values() for event in pull.events if event.bases)


def find(call: Call, wanted: str) -> tuple[Repository, Record]:
    for repo in call.github.repositories.values():
        for kind, key, record in _identified(repo) if access.can_see(call.token, repo) else ():
            if wanted.startswith(f"{kind}_") and node_id(kind, key) == wanted:
                return repo, record
    raise ApiError(404, f"Could not resolve to a node with the global id of '{wanted}'")


def node(call: Call, repo: Repository, record: Record) -> Json:
    if isinstance(record, Repository):
        return _repository(call, record)
    if isinstance(record, Issue):
        access.require(call.token, repo, ("pull_requests" if isinstance(record, Pull) else "issues",), False)
        return _pull(call, repo, record) if isinstance(record, Pull) else _issue(call, repo, record)
    if isinstance(record, Event):
        access.require(call.token, repo, ("pull_requests",), False)
        names = dict(zip(("previousRefName", "currentRefName"), record.bases or (), strict=True))
        return {"__typename": "BaseRefChangedEvent", "id": node_id("E", record.id), **names}
    shown: Json = {"fullDatabaseId": str(record.id), "author": _actor(record.user), "body": record.body}
    shown |= {"lastEditedAt": stamp(record.edited_at)}
    if isinstance(record, Comment):
        return {
            "__typename": "IssueComment",
            "id": node_id("IC", record.id),
            "createdAt": stamp(record.created_at),
            **shown,
        }
    return {
        "__typename": "PullRequestReview",
        "id": node_id("PRR", record.id),
        "state": record.state.upper(),
        "commit": {"oid": record.commit},
        "submittedAt": stamp(record.submitted_at),
        **shown,
    }


def _actor(user: User) -> Json:
    """Unlike in REST, an App's login has no `[bot]`."""
    return {"__typename": "Bot" if user.app else "User", "login": user.app.slug if user.app else user.login}


def _repository(call: Call, repo: Repository) -> Json:
    def topic(kinds: tuple[type[Issue], ...], noun: str, _: object, number: int) -> Json:
        if number not in repo.issues or type(repo.issues[number]) not in kinds:
            raise ApiError(404, f"Could not resolve to {noun} with the number of {number}.")
        return node(call, repo, repo.issues[number])

    return {
        "__typename": "Repository",
        "id": node_id("R", repo.id),
        "databaseId": repo.id,
        "name": repo.name,
        "nameWithOwner": repo.full_name,
        "isPrivate": repo.private,
        "url": repo.html_url,
        "issue": partial(topic, (Issue,), "an Issue"),
        "pullRequest": partial(topic, (Pull,), "a PullRequest"),
        "issueOrPullRequest": partial(topic, (Issue, Pull), "an issue or pull request"),
        "mergeQueue": lambda _, branch=None: _queue(repo, branch or repo.default_branch),
        "object": lambda _, oid: _commit(call, repo, oid),
    }


def _commit(call: Call, repo: Repository, sha: str) -> Json | None:
    def suites(_: object, last: int) -> Json:
        access.require(call.token, repo, ("checks",), False)
        shown = repo.suites.get(sha, [])[-last:]
        return {"nodes": [{"app": {"databaseId": one.app.id}, "updatedAt": stamp(one.updated_at)} for one in shown]}

    def status(_: object) -> Json | None:
        access.require(call.token, repo, ("statuses",), False)
        contexts = [{"createdAt": stamp(one.created_at)} for one in repo.latest_statuses(sha)]
        return {"contexts": contexts} if contexts else None

    access.require(call.token, repo, ("contents",), False)
    is_known = sha in repo.git.commits
    return {"__typename": "Commit", "oid": sha, "checkSuites": suites, "status": status} if is_known else None


def _queue(repo: Repository, branch: str) -> Json | None:
    shown = {"id": node_id("MQ", f"{repo.id}:{branch}"), "url": f"{repo.html_url}/queue/{branch}"}
    return shown if rules.has_queue(repo, branch) else None


def _topic(call: Call, repo: Repository, topic: Issue) -> Json:
    return {
        "number": topic.number,
        "title": topic.title,
        "body": topic.body or "",
        "url": html_url(repo, topic),
        "author": _actor(topic.user),
        "repository": lambda _: _repository(call, repo),
        "createdAt": stamp(topic.created_at),
        "updatedAt": stamp(topic.updated_at),
        "closed": topic.state == "closed",
        "closedAt": stamp(topic.closed_at),
        "state": topic.state.upper(),
    }


def _issue(call: Call, repo: Repository, issue: Issue) -> Json:
    def original(_: object) -> Json | None:
        if (
            issue.duplicate_of
            and issue.state_reason == "duplicate"
            and (home := call.github.repositories.get(issue.duplicate_of[0]))
            and access.can_see(call.token, home)
        ):
            return _issue(call, home, issue.duplicate_of[1])
        return None

    return {
        **_topic(call, repo, issue),
        "__typename": "Issue",
        "id": node_id("I", issue.id),
        "stateReason": issue.state_reason and issue.state_reason.upper(),
        "duplicateOf": original,
    }


def _pull(call: Call, repo: Repository, pull: Pull) -> Json:
    def asked(answer: str) -> str:
        repo.test_merge(pull)
        return answer

    branch, entry = rules.target(pull), repo.entry(pull)
    required = [held.approvals for held in rules.in_force(repo, branch) if held.approvals is not None]
    mergeable = {True: "MERGEABLE", False: "CONFLICTING", None: "UNKNOWN"}[repo.mergeable(pull)]
    merge_state = rules.merge_state(repo, pull).upper()
    return {
        **_topic(call, repo, pull),
        "__typename": "PullRequest",
        "id": node_id("PR", pull.pull_id),
        "state": "MERGED" if pull.merged_at else pull.state.upper(),
        "isDraft": pull.draft,
        "merged": pull.merged_at is not None,
        "mergeCommit": pull.merge_commit and {"oid": pull.merge_commit},
        "headRefName": pull.branch,
        "headRefOid": pull.head,
        "baseRefName": pull.base,
        "mergeable": lambda _: asked(mergeable),
        "mergeStateStatus": lambda _: asked(merge_state),
        "reviewDecision": rules.review_decision(repo, pull, max(required, default=0)),
        "isMergeQueueEnabled": rules.has_queue(repo, branch),
        "isInMergeQueue": entry is not None,
        "mergeQueue": _queue(repo, branch),
        "mergeQueueEntry": entry and queue_entry(call, repo, entry),
    }


def queue_entry(call: Call, repo: Repository, entry: QueueEntry) -> Json:
    branch = rules.target(entry.pull)
    waiting = any(rules.unmet_checks(repo, held, entry.sha) for held in rules.in_force(repo, branch))
    return {
        "id": node_id("MQE", entry.id),
        "position": repo.line(branch).index(entry) + 1,
        "state": "AWAITING_CHECKS" if waiting else "MERGEABLE",
        "enqueuedAt": stamp(entry.enqueued_at),
        "enqueuer": _actor(entry.enqueuer),
        "baseCommit": {"oid": entry.base_sha},
        "headCommit": {"oid": entry.sha},
        "pullRequest": lambda _: _pull(call, repo, entry.pull),
    }
