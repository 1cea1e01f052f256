"""What a warehouse promises to other clients, and to later releases."""

import json
import lzma
import os
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

from labelwh import open_study

OLD_CLIENT = Path(sys.prefix) / "duckdb-1.4"
# One for each format. None of them may ever be written again.
KEPT = sorted(Path(__file__).parent.glob("format-*.duckdb.xz"))
PROMISED = {
    "patients": "patient_id outcome event event_time",
    "covariates": "patient_id age sex pathway",
    "ratings": "patient_id rater_id category probability",
    "expert_references": "patient_id mapping reference",
    "expert_groups": "patient_id expert_group",
    "folds": "patient_id repeat fold",
    "runs": "model family run_id",
    "predictions": "model repeat fold patient_id probability",
    "fold_metrics": "model repeat fold auroc brier mae",
    "tradeoff": "model family auroc auroc_sd brier brier_sd mae mae_sd on_frontier",
    "threshold_medians": "model expert_group median_distance",
    "mapping_sensitivity": "model mapping mae mae_sd",
    "eeg_hourly": "patient_id hour feature min max mean p25 median p75",
    "incidences": "model repeat fold patient_id landmark horizon event incidence",
    "landmark_metrics": "model landmark horizon event at_risk c_index auc brier",
    "cohort_bounds": (
        "model repeat hidden_recoveries auroc_low auroc_high brier_low brier_high fpr_low fpr_high"
    ),
}
# Prints each view's comment and size, and a sum of each of its columns of figures.
FINGERPRINTS = """
import duckdb, json, sys
connection, found = duckdb.connect(sys.argv[1], read_only=True), {"version": duckdb.__version__}
for name, comment in connection.sql("from contents").fetchall():
    if "(" not in name or name.startswith("paired"):
        rows = connection.sql("from " + name.replace("(a, b)", "('neural/w1_l0', 'frontier/mu4')"))
        doubles = [column for column, kind in zip(rows.columns, rows.types) if kind == "DOUBLE"]
        sums = [f'sum(least(abs("{column}"), 1e3))' for column in doubles]
        found[name] = [comment, *rows.aggregate(", ".join(["count(*)", *sums])).fetchall()[0]]
print(json.dumps(found))
"""


def test_a_plain_old_client_gets_the_same_from_every_view(fitted):
    if not OLD_CLIENT.exists():
        pytest.skip("`make test` installs DuckDB 1.4 for this")
    command = [sys.executable, "-c", FINGERPRINTS, fitted.folder.database]
    old, new = (
        json.loads(subprocess.check_output(command, env=os.environ | path))
        for path in ({"PYTHONPATH": str(OLD_CLIENT)}, {})
    )
    assert (old.pop("version")[:3], new.pop("version")) == ("1.4", duckdb.__version__)
    assert old.keys() == new.keys() >= PROMISED.keys()
    for view in new:
        assert old[view] == pytest.approx(new[view]), view


@pytest.mark.parametrize("kept", KEPT, ids=lambda path: path.name)
def test_a_kept_synthetic_warehouse_opens_whole(kept, tmp_path):
    (tmp_path / "labelwh.duckdb").write_bytes(lzma.decompress(kept.read_bytes()))
    study = open_study(tmp_path)
    for view, columns in PROMISED.items():
        assert len(study.query(f"select {columns.replace(' ', ', ')} from {view}")), view
    counts = json.loads(kept.with_name(kept.name.replace("duckdb.xz", "json")).read_text())
    for query, expected in counts.items():
        assert study.query(query).item() == pytest.approx(expected), query
    assert study.status().trained == ["control/logistic"]
    assert len(study.predict("control/logistic", study.query("from covariates"))) == 60


def test_new_views_are_installed_and_a_users_own_are_left(ingested):
    with duckdb.connect(ingested.folder.database) as connection:
        connection.execute("""
            create view mine as select count(*) from patients;
            create or replace view tradeoff as select 'stale' as model;
            update stored.format set views = 'of an earlier release';
        """)
    assert ingested.query("from tradeoff").is_empty()
    assert ingested.query("from mine").item() == 240


def test_every_stored_reference_leads_somewhere(fitted):
    fitted.ingest(drop=["ratings"])
    references = [
        *(
            (table, "run_id", "runs", "run_id")
            for table in ("predictions", "incidences", "curves", "fits", "calibrations")
        ),
        *(
            (table, "snapshot_id", "snapshots", "snapshot_id")
            for table in ("runs", "plans", "activations")
        ),
        ("snapshots", "cohort_version", "patients", "version"),
        ("snapshots", "folds_version", "folds", "version"),
        *(
            (table, "patient_id", "patients", "patient_id")
            for table in ("predictions", "ratings", "series")
        ),
    ]
    for table, column, target, key in references:
        assert fitted.query(
            f"select bool_and({column} in (select {key} from stored.{target})) from stored.{table}"
        ).item()
