"""Jobs with more findings than are kept whole."""

import json

import pytest

from bot.db import findings as stored
from bot.diagnosis.excerpts import as_printed, with_few_excerpts
from bot.diagnosis.gather import evidence
from bot.findings import LogReader, read_log
from bot.model.jobs import Evidence
from bot.model.room import TOO_MANY_IN_ALL
from bot.sandbox.stage import Stage
from tests.stories import NO_RETRIES, job, summary, verdicts

TESTS = 130


def log(error, name="op", tests=TESTS):
    lines = [f"FAILED tests/test_ops.py::test_{name}_{test} - {error}" for test in range(tests)]
    return "\n".join([*lines, f"===== {tests} failed in 1.00s ====="])


def test_jobs_share_findings_that_differ_in_an_address_and_keep_their_own_words():
    errors = [f"OSError: <Op object at 0x7f00000{n}0000> is not in /tmp/tmp{n}x/ops" for n in (1, 2)]
    one, other = (with_few_excerpts(Evidence(read_log(log(error).encode()))).reading for error in errors)
    assert one.findings[-1] is other.findings[-1]
    for reading, error in zip((one, other), errors, strict=True):
        assert {as_printed(reading, finding).message for finding in reading.findings} == {error}


async def test_a_rule_is_matched_against_the_words_of_the_jobs_own_log():
    async with Stage() as stage:
        config = {**NO_RETRIES, "flaky_rules": [{"match": "/tmp/cache-"}]}
        stage.repo.commit("configured", files={".github/checkup.yml": json.dumps(config)})
        stage.repo.run("configured", [job(name="a"), job(name="b")])
        stage.repo.open(1)
        folders = {"a": "cache-1", "b": "output-1"}
        stage.repo.run("pr1", [job(log(f"OSError: no /tmp/{folder}/x"), name) for name, folder in folders.items()])
        assert await verdicts(stage) == {"flaky": ["CI / a"], "new": ["CI / b"]}


@pytest.mark.parametrize("main_fails", [False, True])
async def test_a_job_past_the_limit_is_never_excused_and_is_new_only_if_main_passes(monkeypatch, main_fails):
    monkeypatch.setattr(evidence, "_MOST_DIFFERENT", TESTS)
    failing = [job(log("KeyError: 1", name), name) for name in "ab"]
    async with Stage() as stage:
        stage.repo.run("base", failing if main_fails else [job(name=name) for name in "ab"])
        await stage.settle()
        stage.repo.open(1)
        stage.repo.run("pr1", failing)
        found = await verdicts(stage)
        if main_fails:
            assert "new" not in found and found["unclassified"]
            assert TOO_MANY_IN_ALL in await summary(stage)
        else:
            assert found == {"new": ["CI / a", "CI / b"]}


async def test_a_history_past_the_limit_still_excuses_and_accuses_nobody(monkeypatch):
    monkeypatch.setattr(stored, "_MOST_DIFFERENT", TESTS)
    async with Stage() as stage:
        for name in ("older", "newer"):
            stage.repo.commit(name)
            stage.repo.run(name, [job(log("KeyError: 1", name))])
            await stage.settle()
        for number, name in enumerate(("newer", "own"), 1):
            stage.repo.open(number)
            stage.repo.run(f"pr{number}", [job(log("KeyError: 1", name))])
        assert await verdicts(stage, 1) == {"broken_trunk": ["CI / test"]}
        assert await verdicts(stage, 2) == {"unclassified": ["CI / test"]}
        assert "too many failures to compare" in await summary(stage, 2)


async def test_logs_full_of_failures_are_read_two_at_a_time(monkeypatch):
    going_on, most = set(), 0
    feed, finish = LogReader.feed, LogReader.finish

    def counted_feed(reader, chunk):
        nonlocal most
        if reader.holds_many:
            going_on.add(reader)
            most = max(most, len(going_on))
        feed(reader, chunk)

    monkeypatch.setattr(LogReader, "feed", counted_feed)
    monkeypatch.setattr(LogReader, "finish", lambda reader: going_on.discard(reader) or finish(reader))
    monkeypatch.setattr("bot.findings.reader._MANY", 1)
    long = log("KeyError: 1", tests=2) + f"\n{'.' * 1000}" * 1200
    async with Stage() as stage:
        stage.repo.open(1)
        stage.repo.run("pr1", [job(long, name) for name in "abcde"])
        await stage.settle()
    assert 1 <= most <= 2
