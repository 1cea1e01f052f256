"""What docs/architecture.md says that each kind of addition takes."""

import shutil
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from labelwh.experiment import plan
from labelwh.experiment.families import FAMILIES, Family
from labelwh.fitted import Fitted, Variant
from labelwh.recovery import strategies
from labelwh.recovery.strategies import Targets, observed_only, strategy
from labelwh.store import schema


def test_a_label_strategy_is_one_function(ingested, request):
    request.addfinalizer(lambda: strategies.STRATEGIES.pop("experts_min"))

    @strategy()
    def experts_min(cases):
        return observed_only(cases) + Targets.of(cases.rated, np.fmin.reduce(cases.panels, axis=1))

    ingested.fit("*/experts_m*", jobs=1)
    means = dict(
        ingested.query("select model, avg(probability) from predictions group by all").rows()
    )
    assert all(
        means[f"{name}/experts_min"] < means[f"{name}/experts_max"]
        for name in ("xgboost", "forest")
    )


def test_a_model_family_is_one_module(ingested, monkeypatch):
    module = SimpleNamespace(
        REVISION=1,
        variants=lambda settings: [Variant("half")],
        fit=lambda cases, settings, variants: (Fitted({"p": np.array([0.5])}) for _ in variants),
        predict=lambda fitted, x, settings: np.repeat(fitted.arrays["p"], len(x)),
    )
    monkeypatch.setitem(sys.modules, "coin", module)
    monkeypatch.setattr(plan, "FAMILIES", (*FAMILIES, Family("coin", "recovery", "coin", cost=1)))
    ingested.fit("coin/*", jobs=1)
    assert ingested.query("select model, auroc, brier from tradeoff").rows() == [
        ("coin/half", 0.5, 0.25)
    ]


def test_a_metric_is_one_sql_file(fitted, tmp_path, monkeypatch, request):
    monkeypatch.setattr(schema, "SQL", shutil.copytree(schema.SQL, tmp_path / "sql"))
    schema._views_version.cache_clear()
    request.addfinalizer(schema._views_version.cache_clear)
    (schema.SQL / "views/0_rmse.sql").write_text(
        "create or replace view rmse as select model, sqrt(brier) as rmse from tradeoff;"
    )
    squared, brier = fitted.query(
        "select rmse ^ 2, brier from history.rmse join tradeoff using (model)"
    )
    assert squared.to_list() == pytest.approx(brier.to_list())
