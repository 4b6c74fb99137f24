"""How often progress causes a refresh: news that changes a count or a list, but no outcome."""

from datetime import timedelta

QUICK = timedelta(seconds=55)  # with the refresh itself, under a minute
SWEEP = timedelta(minutes=5)
SLOW = timedelta(minutes=10)
SLOWEST = timedelta(minutes=20)
BATCH = timedelta(seconds=30)  # the least that progress waits, so that what arrives together shares a refresh
FEW_JOBS = 64
_JOBS_ON_A_PAGE = 100


def between_reads(total: int, pending: int) -> timedelta:
    """Of a commit whose jobs still run. With many jobs a read costs several pages, and the last job is far off."""
    if total <= FEW_JOBS:
        return SWEEP
    return SLOWEST if pending > _JOBS_ON_A_PAGE else SLOW


def slowed(interval: timedelta, used: float) -> timedelta:
    """`used` is the share of routine work's allowance that is spent. Its second half stretches QUICK to SLOWEST."""
    tightness = min(max(2 * used - 1, 0), 1)
    factor: float = (SLOWEST / QUICK) ** tightness
    return min(interval * factor, SLOWEST)
