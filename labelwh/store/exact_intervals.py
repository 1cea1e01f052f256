"""Clopper-Pearson intervals need a quantile function, so the views look them up in a table."""

from duckdb import DuckDBPyConnection

_MISSING_SIZES = """
    with recoverers as (
        select patient_id from history.patients
        where snapshot_id = $1 and recovered = 1 and in_recovery_cohort
    )
    select count(*) from recoverers having count(*) > 0
    union
    select count(*) from history.subgroups semi join recoverers using (patient_id)
    where snapshot_id = $1 group by variable, level
    except
    select trials from stored.exact_intervals
"""


def store_exact_intervals(connection: DuckDBPyConnection, snapshot_id: str) -> None:
    """For any number of flagged recoverers, in the cohort and in each of its subgroups."""
    for (trials,) in connection.execute(_MISSING_SIZES, [snapshot_id]).fetchall():
        import numpy as np
        import polars as pl
        from scipy.special import betaincinv

        from labelwh.store.data import append

        successes = np.arange(trials + 1)
        low = np.append(0, betaincinv(successes[1:], successes[:0:-1], 0.025))
        rows = {"trials": trials, "successes": successes, "low": low, "high": 1 - low[::-1]}
        append(connection, "exact_intervals", pl.DataFrame(rows))
