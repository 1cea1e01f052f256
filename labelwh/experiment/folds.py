"""Splits of the patients, as pure functions of the data and the seed.

Within each stratum, patients are ordered by a hash of their id and cut into equal blocks, so that
correcting a few labels moves only a few patients.
"""

import hashlib

import numpy as np
import polars as pl

from labelwh.identity import digest
from labelwh.recovery.cases import INNER_SHARE
from labelwh.study import Study


def keys_of(ids: pl.Series, *salt: object) -> pl.Series:
    """A stable pseudo-random number for each id."""
    key = digest(*salt).encode()
    hashes = b"".join(hashlib.blake2b(i.encode(), key=key, digest_size=8).digest() for i in ids)
    return pl.Series("key", np.frombuffer(hashes, dtype="<u8"))


def assign_folds(patients: pl.DataFrame, study: Study) -> pl.DataFrame:
    """The fold of each patient in each repeat, both counted from 1."""
    given = patients["fold"].is_not_null().any()
    return pl.concat(
        patients.select(
            "patient_id",
            repeat=pl.lit(repeat, pl.Int32),
            fold=_given(patients["fold"]) if given else _drawn(patients, study, repeat),
        ).cast({"fold": pl.Int32})
        for repeat in range(1, study.repeats + 1)
    )


def inner_split(patients: pl.DataFrame, stratum: pl.Expr, seed: int) -> np.ndarray:
    """Which training patients are held out for tuning and stopping."""
    held_out = _positions(patients, stratum, seed) < INNER_SHARE
    if not held_out.any():
        # Every stratum is too small to give one, or the groups are few and large.
        held_out = _group_ranks(patients, seed) < INNER_SHARE
    return held_out


def _given(labels: pl.Series) -> pl.Series:
    numbers = labels.cast(pl.Float64, strict=False)
    return (labels if numbers.has_nulls() else numbers).rank("dense")


def _drawn(patients: pl.DataFrame, study: Study, repeat: int) -> pl.Series:
    salt = (study.seed, repeat)
    folds = np.floor(_positions(patients, pl.coalesce("outcome", "event"), salt) * study.folds)
    if len(np.unique(folds)) < study.folds:
        # A few large groups cannot be stratified without leaving a fold empty.
        folds = np.floor(_group_ranks(patients, salt) * study.folds + 1e-9)
    return pl.Series(folds + 1)


def _units(patients: pl.DataFrame) -> pl.Series:
    return patients["group"].fill_null(patients["patient_id"]).alias("unit")


def _positions(patients: pl.DataFrame, stratum: pl.Expr, salt: object) -> np.ndarray:
    """Each patient's place from 0 to 1 within their stratum. A group has one, in its commonest."""
    members = patients.select(_units(patients), stratum=stratum)
    units = (
        members.group_by("unit", "stratum")
        .len()
        .sort("len", "stratum", descending=True)
        .group_by("unit")
        .agg(pl.first("stratum"), size=pl.sum("len"))
    )
    size = pl.col("size")
    placed = (
        units.with_columns(keys_of(units["unit"], salt))
        .sort("key", "unit")
        .with_columns(position=((size.cum_sum() - size / 2) / size.sum()).over("stratum"))
    )
    return members.join(placed, on="unit", maintain_order="left")["position"].to_numpy()


def _group_ranks(patients: pl.DataFrame, salt: object) -> np.ndarray:
    ranks = keys_of(_units(patients), salt).rank("dense").to_numpy()
    return (ranks - 1) / ranks.max()
