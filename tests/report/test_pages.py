import contextlib
import csv
import json
import shutil

import polars as pl
import pytest
from playwright.sync_api import sync_playwright

from labelwh import Refusal
from labelwh.report.drawing import FIGURES
from tests.studies import inputs, run

MARKUP = "</script><img src=x onerror=alert(1)>'\"{{7*7}}"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@contextlib.contextmanager
def opened(browser, path):
    """Holds that every chart is drawn, with no request and no complaint."""
    page, trouble = browser.new_context(offline=True).new_page(), []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, trouble.append)
    page.on("request", lambda request: trouble.extend({request.url} - {path.as_uri()}))
    page.goto(path.as_uri())
    page.wait_for_selector("body[data-state=drawn]")
    figures = json.loads(page.text_content("#figures"))
    for name in figures:
        assert page.locator(f"#{name} svg .role-mark > *").count() >= 2, name
    yield page, set(figures)
    assert trouble == []
    page.context.close()


def test_the_report_draws_every_chart_and_answers_to_its_controls(browser, fitted):
    given = inputs(fitted)
    certain = given["cohort"].filter(pl.col("outcome") != "uncertain")[:30]
    extra = certain.select("patient_id", rater_id=pl.lit("R01"), category=pl.int_range(30) % 7 + 1)
    fitted.ingest(ratings=pl.concat([given["ratings"], extra]))
    fitted.fit(["neural/*", "frontier/*"], jobs=1)
    fitted.train("control/logistic")
    fitted.validate(
        "control/logistic", given["cohort"].with_columns(patient_id="x" + pl.col("patient_id"))
    )
    with opened(browser, fitted.report()) as (page, figures):
        assert figures == set(FIGURES) - {"accuracy"}
        before = page.inner_html("#calibration")
        page.select_option("#model", "control/logistic_shift2")
        page.wait_for_selector("body[data-state=drawn]")
        assert page.inner_html("#calibration") != before
        brier = fitted.query(
            "select estimate from metric_intervals where model = 'control/logistic_shift2' "
            "and metric = 'brier'"
        )
        assert f"Brier score\t{brier.item():.3f}" in page.inner_text("#section-errors")

        page.click(".sortable th:has-text('MAE')")
        lowest = fitted.query("select arg_min(model, mae) from tradeoff").item()
        assert page.locator(".sortable td").first.inner_text() == lowest
        for loss in (0, 0.06):
            page.fill("#accepted", str(loss))
            bought = fitted.query(f"select model from operating_point({loss})").item()
            assert page.inner_text("[data-loss]:visible button") == bought


def test_the_report_names_no_patient_or_rater_and_says_what_it_is(fitted):
    text = fitted.report().read_text()
    assert not any(name in text for name in [*inputs(fitted)["cohort"]["patient_id"], '"R01"'])
    for words in ("patients are synthetic", "For research only", "opinions, not outcomes"):
        assert words in text


def test_a_patients_page_shows_the_band_beside_the_heat_map(browser, fitted):
    patient = fitted.query(
        "select min(patient_id) from prognoses semi join eeg_hourly using (patient_id) "
        "where landmark = 4"
    ).item()
    with opened(browser, fitted.report(patient=patient)) as (page, figures):
        assert figures == {"trends", "curves", "band", "heat_map", "alphas"}
        query = (
            "select favorable_if_never_limited from prognoses where patient_id = ? and model = "
            "'fine_gray/all' and isfinite(horizon)"
        )
        expected = [f"{value:.0%}" for value in fitted.query(query, [patient]).to_series()]
        assert sorted(page.locator("#heat_map .role-mark text").all_text_contents()) == sorted(
            expected
        )
    with pytest.raises(Refusal, match=f'Did you mean "{patient}"'):
        fitted.report(patient=patient.lower())


def test_users_text_stays_text_and_absent_sections_are_left_out(browser, new_study, tmp_path):
    name = json.dumps(f"=ward {MARKUP}")
    study = new_study(
        f"title = {name}\nfolds = 2\n[cohort]\ncategorical = [{name}]\nsubgroups = "
        f"[{name}]\n[cohort.exclude]\n{name} = '1 = 2'"
    )
    ids = [f"../{MARKUP}{number}" for number in range(12)]
    outcomes, levels = ["favorable", "unfavorable"] * 6, [f"=1+{MARKUP}", "b", "b"] * 4
    study.ingest(pl.DataFrame({"patient_id": ids, "outcome": outcomes, json.loads(name): levels}))
    study.fit("control/*", jobs=1)
    with opened(browser, study.report()) as (page, figures):
        assert page.inner_text("h1") == json.loads(name)
        assert levels[0] in page.inner_text("#section-affected")
        assert "accuracy" in figures
        assert (
            page.locator("img, #section-experts, #section-dynamic, #section-external").count() == 0
        )
    with opened(browser, path := study.report(patient=ids[0])) as (page, _):
        assert (page.inner_text("h1"), path.parent) == (f"Patient {ids[0]}", study.folder.path)
    run(study, "sql", "from covariates order by 1", "-o", tmp_path / "rows.csv")
    header, first, *_ = csv.reader((tmp_path / "rows.csv").read_text().splitlines())
    assert (header[1], first[1]) == (f"'{json.loads(name)}", f"'{levels[0]}")


def test_figures_are_exported_in_three_formats_with_their_numbers(fitted, tmp_path):
    run(fitted, "report", "--figures", tmp_path, "--model", "forest/experts_max")
    for name in fitted.chart_names():
        starts = [
            (tmp_path / f"{name}.{suffix}").read_bytes()[:4] for suffix in ("svg", "pdf", "png")
        ]
        assert starts == [b"<svg", b"%PDF", b"\x89PNG"]
        assert "Synthetic data" in (tmp_path / f"{name}.svg").read_text()
    assert not any("patient_id" in path.read_text() for path in tmp_path.glob("*.csv"))
    numbers = pl.read_csv(tmp_path / "roc.csv")
    expected = fitted.query("select tpr from roc_curves where model = 'forest/experts_max'")
    assert numbers["tpr"].to_list() == expected["tpr"].to_list()
    assert pl.read_csv(tmp_path / "table_models.csv")["synthetic"].all()


def test_every_chart_is_valid_vega_lite_with_its_own_data(fitted):
    for name in fitted.chart_names():
        assert fitted.chart(name).to_dict(validate=True)["datasets"]["rows"]
    with pytest.raises(Refusal, match="no chart"):
        fitted.chart("case_mix")
