"""`import`: out-of-fold predictions made elsewhere, as a model like any other."""

import logging
import re
from pathlib import Path

import polars as pl

from labelwh.errors import Refusal
from labelwh.experiment.families import IMPORTED
from labelwh.experiment.ledger import Ledger
from labelwh.experiment.plan import imported_run, plan, run_ids
from labelwh.experiment.saving import Part, save_runs
from labelwh.identity import version_of
from labelwh.ingest.predictions import read_predictions
from labelwh.store import data, snapshots
from labelwh.store.connection import reading, writing
from labelwh.store.folder import Folder
from labelwh.tables.ids import lookalikes, not_in_cohort
from labelwh.tables.problems import Problems, counted, quoted
from labelwh.tables.table import Table

log = logging.getLogger(__name__)


def import_predictions(folder: Folder, source: Table, name: str) -> str:
    """Returns the model's name."""
    name = name.removeprefix(f"{IMPORTED.name}/")
    if not re.fullmatch(r"\w[\w.\- ]{0,59}", name):
        raise Refusal(f'"{name}" will not do as a name. Use up to 60 letters, digits, _ . and -.')
    given = read_predictions(source)
    with reading(folder.database) as connection:
        snapshot = snapshots.require_current(connection)
        folds = connection.sql("""
            select patient_id, repeat, fold, in_recovery_cohort
            from folds
            join patients using (patient_id)
        """).pl()
        excluded = data.get(connection, "excluded", snapshot.excluded or "")["patient_id"]
    if not snapshot.contents.outcomes:
        raise Refusal("This study has no outcomes to score probabilities against.")
    outside = pl.concat([excluded, folds.filter(~pl.col("in_recovery_cohort"))["patient_id"]])
    wanted = given.filter(~pl.col("patient_id").is_in(outside.implode()))
    if skipped := given.height - wanted.height:
        log.info(
            "Left out %s rows of patients outside the recovery models' cohort.", f"{skipped:,}"
        )
    problems = Problems(source.name if isinstance(source, Path) else "The predictions table")
    rows = _matched(wanted, folds.filter("in_recovery_cohort").drop("in_recovery_cohort"), problems)

    imports = snapshot.imports | {name: version_of(rows)}
    snapshot = snapshot.model_copy(update={"imports": imports})
    run = imported_run(snapshot, name)
    parts = [
        Part(repeat, fold, {"predictions": part})
        for (repeat, fold), part in rows.partition_by("repeat", "fold", as_dict=True).items()
    ]
    with writing(folder.database) as connection:
        snapshot_id = snapshots.activate(connection, snapshot, run_ids(plan(snapshot)))
        if not Ledger.read(connection).has(run):
            save_runs(connection, snapshot_id, [(run, parts)])
    return run.model


def _matched(given: pl.DataFrame, folds: pl.DataFrame, problems: Problems) -> pl.DataFrame:
    """One probability for each row of `folds`."""
    repeats = folds["repeat"].n_unique()
    keys = ["patient_id", "repeat"] if given["repeat"].count() else ["patient_id"]
    if repeats > 1 and keys == ["patient_id"] and given["fold"].count():
        problems.add(f"The study has {repeats} repeats, so a fold needs a repeat column beside it.")
        raise problems.refusal()

    known = set(folds["patient_id"])
    strangers = given.join(folds, on="patient_id", how="anti")
    originals = lookalikes(strangers["patient_id"], known)
    for line, patient in strangers.select("line", "patient_id").iter_rows():
        problems.add(not_in_cohort(patient, originals.get(patient)), line, "patient_id")
    given = given.join(folds, on="patient_id", how="semi", maintain_order="left")

    # With no repeat column, as for a published score, a patient's one row serves every repeat.
    rows = folds.join(given, on=keys, how="left", suffix="_given", maintain_order="right")
    for wrong, column, complaint in (
        (
            given.join(folds, on=keys, how="anti", maintain_order="left"),
            "repeat",
            f"{{}} is not a repeat of the study, which has {counted(repeats, 'repeat')}.",
        ),
        (
            given.filter(~pl.struct(keys).is_first_distinct()),
            "patient_id",
            "{} has an earlier row. Give one for each patient and repeat.",
        ),
        (
            rows.filter(pl.col("fold") != pl.col("fold_given")).with_columns(fold="fold_given"),
            "fold",
            '{} is not the stored fold of this patient. Fit on `labelwh sql "from folds"`.',
        ),
    ):
        problems.add_cells(wrong["line"], column, wrong[column], complaint)
    if absent := sorted(set(rows.filter(pl.col("probability").is_null())["patient_id"])):
        problems.add(
            f"{counted(len(absent), 'patient')} of the cohort, such as {quoted(absent[0])}, "
            "lack a prediction. Each needs one in every repeat, uncertain patients too."
        )
    problems.refuse_if_any()
    if not given["fold"].count():
        log.warning("There is no fold column, so labelwh could not check that it is out of fold.")
    return rows.select("patient_id", "repeat", "fold", "probability")
