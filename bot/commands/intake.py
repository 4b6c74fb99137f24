"""Finding a pull request's new commands. Each is stored as it was first read, so later edits change nothing."""

import asyncio
from datetime import datetime

from msgspec import structs

from bot.commands import store
from bot.commands.access import FLOOD_WINDOW, admit
from bot.commands.model import OLDEST_COMMAND, Invocation, Role
from bot.commands.parser import parse_commands
from bot.commands.registry import registered
from bot.concurrency import together
from bot.context.pull import PullContext
from bot.github import pulls
from bot.model.github import Comment, Review


async def pending_invocations(ctx: PullContext) -> list[Invocation]:
    repo, version = ctx.repo, ctx.thread.version
    stored, comments, reviews = await together(
        store.on_pull(repo.database, repo.id, ctx.pull.number), _changed_comments(ctx), _reviews(ctx)
    )
    known = {invocation.key.rpartition(".")[0] for invocation, _ in stored}
    oldest = max(repo.since, repo.now - OLDEST_COMMAND)
    texts: list[Comment | Review] = [*comments, *reviews]
    fresh = sorted(
        ((time, _key(text), text) for text in texts if (time := _time(text)) and time > oldest and "@" in text.text),
        key=lambda item: item[:2],
    )
    read = [
        invocation
        for time, key, text in fresh
        if key not in known and text.author.login != repo.me.login
        for invocation in await _read(ctx, text, time)
    ]
    if read:
        read = await _admitted(ctx, read, [invocation for invocation, _ in stored])
        await store.add(repo.database, repo.id, read)
    ctx.record.comments.read_version = version
    unfinished = [invocation for invocation, done in stored if not done]
    return unfinished + [invocation for invocation in read if invocation.command]


async def _changed_comments(ctx: PullContext) -> list[Comment]:
    return await ctx.thread.comments() if ctx.thread.version != ctx.record.comments.read_version else []


async def _reviews(ctx: PullContext) -> list[Review]:
    """A pull request that is just as it was opened has none. One from that very second is left to the next refresh."""
    is_new = ctx.record.refreshed_at is None and ctx.pull.updated_at == ctx.pull.created_at
    return [] if is_new else await ctx.reviews()


def _key(text: Comment | Review) -> str:
    return f"{'c' if isinstance(text, Comment) else 'r'}{text.id}"


def _time(text: Comment | Review) -> datetime | None:
    return text.created_at if isinstance(text, Comment) else text.submitted_at


async def _read(ctx: PullContext, text: Comment | Review, time: datetime) -> list[Invocation]:
    """A text without a command gives an empty invocation, so that a mention configured later cannot make it one."""
    author, pull = text.author, ctx.pull
    mentions = {*(await ctx.config()).commands.mentions, ctx.repo.me.name}
    may_command = not author.is_app or await ctx.can_write(author)
    commands = await asyncio.to_thread(parse_commands, text.text, mentions, registered()) if may_command else []
    role: Role = "author" if author.login == pull.author.login else "stranger"
    if commands and await ctx.can_write(author):
        role = "writer"
    if isinstance(text, Comment):
        edited, head = text.updated_at > text.created_at, pull.head.sha
    else:
        edited, head = (
            bool(commands) and await pulls.review_was_edited(ctx.repo.api, text.node_id),
            text.commit_id or "",
        )
    source = text.id if isinstance(text, Comment) else text.node_id
    return [
        Invocation(
            f"{_key(text)}.{index}",
            pull.number,
            author,
            role,
            time,
            text.html_url,
            head,
            source,
            command,
            "edited" if edited else "allowed",
        )
        for index, command in enumerate([*commands[: 1 if edited else None]] or [None])
    ]


async def _admitted(ctx: PullContext, read: list[Invocation], earlier: list[Invocation]) -> list[Invocation]:
    repo, config = ctx.repo, await ctx.config()
    recent = await store.given_since(repo.database, repo.id, min(read[0].at, repo.now - FLOOD_WINDOW))
    admitted: list[Invocation] = []
    for invocation in read:
        if invocation.command:
            invocation = structs.replace(invocation, admission=admit(invocation, recent, [*earlier, *admitted], config))
            recent.append(invocation)
        admitted.append(invocation)
    return admitted
