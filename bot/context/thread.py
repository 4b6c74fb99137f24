"""A pull request's comments: the one summary, and replies that are each posted once."""

from datetime import datetime, timedelta

from bot.context.repo import Repo
from bot.db.pull_record import CommentState
from bot.diagnosis.gather.evidence import digest
from bot.github import issues
from bot.github.errors import CommentsClosed, Refused, Unavailable
from bot.markdown import MARKER, reply_marker
from bot.model.github import Comment, Topic

_LONGEST_LAG = timedelta(seconds=30)


def thread_version(comments: int, updated_at: datetime) -> str:
    return f"{comments}@{updated_at.isoformat()}"


class Thread:
    def __init__(self, repo: Repo, topic: Topic) -> None:
        self._repo = repo
        self._topic = topic
        self._comments: list[Comment] | None = None

    @property
    def version(self) -> str:
        """Differs whenever a comment has been added or deleted."""
        return thread_version(self._topic.comments, self._topic.updated_at)

    @property
    def was_read(self) -> bool:
        return self._comments is not None

    async def comments(self) -> list[Comment]:
        if self._comments is None:
            listed = await issues.comments(self._repo.api, self._topic.number) if self._topic.comments else []
            # GitHub's list lags behind its count, and the missing comment may be Checkup's own or a command, so try
            # again. But not for ever: a suspended account's comments are counted and never listed.
            if len(listed) < self._topic.comments and self._repo.now - self._topic.updated_at < _LONGEST_LAG:
                raise Unavailable("GitHub's list of comments lags behind")
            self._comments = listed
        return self._comments

    async def own_comments(self) -> list[Comment]:
        return [comment for comment in await self.comments() if comment.author.login == self._repo.me.login]

    async def summaries(self) -> list[Comment]:
        return [comment for comment in await self.own_comments() if comment.text.startswith(MARKER)]

    async def has_replied(self, key: str) -> bool:
        marker = reply_marker(key)
        if await self._repo.recall(self._fact(key), bool):
            return True
        return any(comment.text.endswith(marker) for comment in await self.own_comments())

    async def reply(self, key: str, text: str) -> None:
        """The key stands in the comment too, so that a crash after posting does not post it again."""
        if not await self.has_replied(key):
            await self._post(f"{text}\n\n{reply_marker(key)}")
            await self._repo.keep(self._fact(key), True)

    async def revise(self, key: str, text: str) -> None:
        """Rewrites a reply, if there is one."""
        marker = reply_marker(key)
        for comment in await self.own_comments():
            if comment.text.endswith(marker) and comment.text != f"{text}\n\n{marker}":
                await _edit(self._repo, comment.id, f"{text}\n\n{marker}")

    async def publish_summary(self, state: CommentState, body: str, may_create: bool) -> None:
        """Notes in `state` what was written."""
        summary_id, written = state.summary_id, state.summary_digest
        if self.was_read or summary_id is None or not written:
            own = await self.summaries()
            for duplicate in own[1:]:
                await issues.delete_comment(self._repo.api, duplicate.id)
            if own:
                summary_id, written = own[0].id, digest(own[0].text.strip())
            else:
                # The summary is not in the list. Editing it shows whether it was deleted or the list only lags.
                written = ""
        count, written_at = self._topic.comments, None
        if summary_id and written != digest(body):
            is_there, written_at = await _edit(self._repo, summary_id, body)
            summary_id = summary_id if is_there else None
        if summary_id is None and may_create and (posted := await self._post(body)):
            summary_id, count, written_at = posted.id, count + 1, posted.created_at
        if written_at and state.read_version == self.version:
            # This write changes the pull request, which must not make the next refresh read the comments again.
            state.read_version, state.written_at = thread_version(count, written_at), written_at
        state.summary_id, state.summary_digest = summary_id, digest(body)

    async def _post(self, body: str) -> Comment | None:
        try:
            posted = await issues.post_comment(self._repo.api, self._topic.number, body)
        except CommentsClosed:
            return None
        if self._comments is not None:
            self._comments = [*self._comments, posted]
        return posted

    def _fact(self, key: str) -> str:
        return f"replied:{self._topic.number}:{key}"


async def edit_summary(repo: Repo, state: CommentState, body: str) -> bool:
    """For a task that has not read the pull request. False if there is no summary to edit."""
    is_there, written_at = await _edit(repo, state.summary_id, body) if state.summary_id else (False, None)
    if written_at and (count := state.read_version.partition("@")[0]):
        state.read_version, state.written_at = thread_version(int(count), written_at), written_at
    if is_there:
        state.summary_digest = digest(body)
    return is_there


async def _edit(repo: Repo, comment_id: int, body: str) -> tuple[bool, datetime | None]:
    """Whether the comment still exists, and when it was edited, unless the conversation is closed."""
    try:
        return True, (await issues.edit_comment(repo.api, comment_id, body)).updated_at
    except Refused as refusal:
        if refusal.is_gone or isinstance(refusal, CommentsClosed):
            return not refusal.is_gone, None
        raise
