"""The real regressor, on a tiny network with random weights: its answers mean nothing."""

from dataclasses import asdict

import numpy as np
import pytest

from labelwh import Refusal
from labelwh.recovery import tabpfn
from labelwh.study.recovery import TabPFNSettings
from tests.recovery.drawn_cases import drawn_cases
from tests.studies import edit, inputs, run


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    import torch
    from tabpfn.architectures import tabpfn_v3
    from tabpfn.constants import ModelVersion
    from tabpfn.inference_config import InferenceConfig

    sizes = {"embed_dim": 8, "dist_embed_num_inducing_points": 4, "num_buckets": 20}
    sizes |= dict.fromkeys(["nlayers", "dist_embed_num_blocks", "feat_agg_num_blocks"], 1)
    sizes |= dict.fromkeys(["dist_embed_num_heads", "feat_agg_num_heads", "icl_num_heads"], 2)
    config = tabpfn_v3.TabPFNV3Config(max_num_classes=0, **sizes)
    torch.manual_seed(0)
    network = tabpfn_v3.get_architecture(config)
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter, std=0.1)
    network.regression_borders.copy_(torch.linspace(-1, 1, 21))
    checkpoint = {
        "state_dict": network.state_dict(),
        "config": asdict(config),
        "architecture_name": "tabpfn_v3",
        "inference_config": asdict(InferenceConfig.get_default("regression", ModelVersion.V2_5)),
    }
    path = tmp_path_factory.mktemp("weights") / "tabpfn-v3-regressor-random.ckpt"
    torch.save(checkpoint, path)
    return path


def test_experts_all_takes_at_most_three_ratings_of_a_patient(weights):
    cases, settings = drawn_cases(120), TabPFNSettings(n_estimators=(1, 2), weights=weights)
    [variant] = [each for each in tabpfn.variants(settings) if each.name == "experts_all"]
    [fitted] = tabpfn.fit(cases, settings, [variant])
    ratings = (~np.isnan(cases.panels)).sum(axis=1)
    assert ratings.max() > 3
    assert len(fitted.arrays["y"]) == cases.certain.sum() + ratings.clip(max=3).sum()
    assert [trial["settings"]["n_estimators"] for trial in fitted.trials] == [1, 2]


def test_a_study_with_the_section_fits_eight_models_and_exports_none(ingested, weights, tmp_path):
    edit(ingested, "[xgboost]", "[tabpfn]\nn_estimators = [1]\n[xgboost]")
    assert len(ingested.fit("tabpfn/*", jobs=1, tabpfn_weights=weights).fitted) == 8
    assert ingested.query("select count(*) from predictions").item() == 8 * 240
    assert ingested.fit("tabpfn/*", jobs=1).fitted == []
    ingested.train("tabpfn/experts_max", tabpfn_weights=weights)
    found = ingested.predict(
        "tabpfn/experts_max", inputs(ingested)["cohort"], tabpfn_weights=weights
    )
    assert found["probability"].n_unique() > 10
    with pytest.raises(Refusal, match="is its training rows"):
        ingested.train("tabpfn/experts_max", tmp_path / "model", tabpfn_weights=weights)


def test_missing_weights_are_explained_before_any_work(ingested, tmp_path, monkeypatch):
    monkeypatch.setattr("tabpfn.model_loading.get_cache_dir", lambda: tmp_path)
    result = run(ingested, "fit", "--only", "control/*", "--only", "tabpfn/*", code=1)
    assert "--download-tabpfn" in result.stderr
    assert ingested.query("from runs").is_empty()


def test_a_study_file_may_not_name_weights(ingested):
    edit(ingested, "[xgboost]", '[tabpfn]\nweights = "x.ckpt"\n[xgboost]')
    assert "may not name TabPFN weights" in run(ingested, "fit", code=1).stderr
