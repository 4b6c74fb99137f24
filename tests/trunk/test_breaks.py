from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import structs

from benchmarks.breaks import simulate
from bot.model.findings import Finding, Reading
from bot.model.jobs import Evidence, Job
from bot.trunk.failures import failures_of
from bot.trunk.status import family_status


def job(result, attempt=1, run=1):
    """An outcome, "infra", "unread", or the letters of the tests that failed."""
    fields = {"run_id": run, "attempt": attempt}
    if result in ("passed", "pending", "cancelled", "skipped"):
        return Job("actions", run * 10 + attempt, "unit", result, **fields)
    findings = {"infra": [Finding("infra", "lost", "lost")], "unread": []}.get(result)
    findings = [Finding("test", letter, letter, letter) for letter in result] if findings is None else findings
    return Job("actions", run * 10 + attempt, "unit", "failed", evidence=Evidence(Reading((*findings,))), **fields)


def still_failing(*results):
    """By subject: the first failing commit and the last good one. Results come oldest first."""
    found = failures_of("unit", {at: [job(result, run=at)] for at, result in enumerate(results)})
    return {
        one.subject or one.kind: (one.began, one.last_good and one.last_good.position) for one in found if not one.end
    }


def test_a_failure_begins_after_the_last_commit_that_ran_without_it():
    assert still_failing("ab", "passed", "a", "ab") == {"a": (2, 1), "b": (3, 2)}
    assert still_failing("a", "unread", "a") == {"a": (0, None)}
    assert still_failing("passed", "unread", "a") == {"a": (2, 0)}
    assert still_failing("passed", "a", "unread") == {"a": (1, 0), "job": (2, 1)}
    assert still_failing("a", "passed", "infra", "pending") == {"infra": (2, 1)}


def test_a_retry_decides_a_commit_only_once_it_has_ended():
    assert family_status([job("a"), job("passed", 2)]) == "retried"
    assert family_status([job("a"), job("pending", 2)]) == "pending"
    assert family_status([job("a"), job("skipped", 2)]) == "failed"
    [mended] = failures_of("unit", {0: [job("a"), job("passed", 2)]})
    [waiting] = failures_of("unit", {0: [job("a"), job("pending", 2)]})
    assert mended.end and mended.passed_on_retry and not waiting.end


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["passed", "a", "b", "ab", "pending", "cancelled", "skipped"]), max_size=12))
def test_each_current_failure_is_on_every_tested_commit_since_it_began(results):
    tested = {at: set(one) for at, one in enumerate(results) if one in ("a", "b", "ab")}
    tested |= {at: set() for at, one in enumerate(results) if one == "passed"}
    order = sorted(tested)
    found = still_failing(*results)
    assert set(found) == (tested[order[-1]] if order else set())
    for test, (began, last_good) in found.items():
        start = order.index(began)
        assert all(test in tested[at] for at in order[start:])
        assert last_good == (order[start - 1] if start else None)
        assert last_good is None or test not in tested[last_good]


def test_with_reruns_every_culprit_is_named_and_nobody_else():
    figures = simulate(seed=0, reruns=True, length=250)
    assert figures["named"] == figures["real"] > 0
    assert not [name for name in figures if name.startswith("wrong")]


def test_repeated_sightings_are_shared_and_keep_their_count_and_their_keys():
    other_words = job("ab", run=2)
    findings = [structs.replace(one, signature=one.test * 2) for one in other_words.findings]
    history = {at: [job("ab", run=at)] for at in range(6)}
    history[2] = [structs.replace(other_words, evidence=Evidence(Reading((*findings,))))]
    first, second = failures_of("unit", history)
    assert [seen.position for seen in first.sightings] == list(range(6))
    assert (first.keys, first.sightings[0].key, first.sightings[-1].key) == ({"a", "aa"}, "a", "a")
    assert first.sightings[3] is second.sightings[3]
