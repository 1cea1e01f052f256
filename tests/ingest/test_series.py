import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from labelwh import Refusal
from labelwh.identity import version_of
from labelwh.ingest.cohort import read_cohort
from labelwh.ingest.series import read_series
from labelwh.tables import frames
from tests.tables.cohorts import study_of, written

SECONDS = '[series.eeg]\nunit = "seconds"\n'
COHORT = pl.DataFrame(
    {"patient_id": ["01", "b", "c", "d"], "event": "death", "event_time": [9.0, 2.5, None, 1]}
)
CLOCKED = pl.DataFrame(
    {
        "patient_id": ["01", "b"],
        "event": "death",
        "arrest": "2020-03-01 22:00",
        "ended": "2020-03-05 00:00",
    }
)
BY_CLOCK = '[cohort]\nevent_time = "ended - arrest"\n'


def read(source, settings=SECONDS, cohort=COHORT):
    study = study_of(settings)
    return read_series(source, "eeg", study, read_cohort(cohort, study).patients, {"excluded"})


@pytest.fixture(scope="module")
def samples():
    random = np.random.default_rng(0)
    rows = pl.DataFrame(
        {
            "patient_id": random.choice(["01", "b", "c"], 6000),
            "time": random.integers(0, 4 * 3600, 6000),
            "x": random.gamma(2, 30, 6000).round(4),
            "y": pl.Series(
                np.where(random.random(6000) < 0.3, np.nan, random.normal(size=6000).round(6))
            ).fill_nan(None),
        }
    )
    return rows.filter(~pl.col("time").is_between(3600, 7199)).sort("patient_id", "time")


def test_summaries_are_six_statistics_of_the_minute_means_before_the_event(samples):
    found = read(samples)
    assert found.rows.group_by("patient_id").agg(pl.max("step")).sort("step").rows() == [
        ("b", 3),
        ("01", 4),
    ]
    for row in found.rows.to_dicts():
        own = samples.filter(
            pl.col("time") // 3600 == row["step"] - 1, patient_id=row["patient_id"]
        )
        own = own.filter(pl.col("time") < {"01": 9, "b": 2.5}[row["patient_id"]] * 3600)
        times, values = (
            own.sort("time", row["feature"])
            .select("time", row["feature"])
            .drop_nulls()
            .to_numpy()
            .T
        )
        means = [values[times // 60 == minute].mean() for minute in np.unique(times // 60)]
        expected = (
            [*np.quantile(means, [0, 0.25, 0.5, 0.75, 1]), np.mean(means), values[-1]]
            if means
            else [None] * 7
        )
        assert [
            row[name] for name in ("min", "p25", "median", "p75", "max", "mean", "last")
        ] == pytest.approx(expected, abs=1e-10)
        assert row["coverage"] == len(means) / 60
    late = samples.filter(pl.col("time") >= 9000, patient_id="b").height
    assert f"{late} samples at or after the patient's event" in found.notes[0]
    assert "no samples for 1 patient" in found.notes[1]


def test_order_batches_and_format_do_not_change_the_version(samples, tmp_path, monkeypatch):
    expected = version_of(read(samples).rows)
    shuffled = samples.sample(fraction=1, shuffle=True, seed=0)
    shuffled.write_csv(tmp_path / "all.csv", separator=";", decimal_comma=True)
    shuffled.write_parquet(tmp_path / "all.parquet")
    (tmp_path / "each/b").mkdir(parents=True)
    for name, patient, part in [
        ("01_a.csv", "01", 0),
        ("01_b.csv", "01", 1),
        ("b/first.csv", "b", 0),
        ("b/second.csv", "b", 1),
    ]:
        rows = shuffled.filter(pl.col("time") % 2 == part, patient_id=patient)
        rows.drop("patient_id").write_csv(tmp_path / "each" / name)
    monkeypatch.setattr(frames, "_BATCH_ROWS", 700)
    for name in ("all.csv", "all.parquet", "each"):
        assert version_of(read(tmp_path / name).rows) == expected, name


def test_a_step_includes_its_start_and_not_its_end():
    found = read(pl.DataFrame({"patient_id": "01", "time": [0, 3599, 3600], "x": [1, 3, 8]})).rows
    assert found.select("step", "mean").rows() == [(1, 2), (2, 8)]


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"patient_id": ["1", "b"], "time": 0, "x": 1}, 'drop the zeros of "01"'),
        ({"patient_id": "01", "time": range(0, 40_000, 60), "x": 1}, "Are its times in hours"),
        ({"patient_id": "01", "time": [0, None], "x": 1}, "row 2, time: is empty"),
        (
            {"patient_id": "01", "time": [0, 1], "x": ["1", "high"]},
            'row 2, x: "high" is not a number',
        ),
        ({"patient_id": "01", "time": ["2020-03-01 10:00"], "x": 1}, "cohort.time_zero"),
        ({"patient_id": ["z"], "time": 0, "x": 1}, "no sample of a patient who takes part"),
    ],
)
def test_a_series_that_cannot_be_right_is_refused(columns, cause):
    with pytest.raises(Refusal, match=cause):
        read(pl.DataFrame(columns), "")


def test_a_file_that_could_be_two_patients_is_refused(tmp_path):
    (tmp_path / "b").mkdir()
    written(tmp_path / "b", "time,x\n0,1\n", "01.csv")
    with pytest.raises(Refusal, match='could belong to patient "b" or "01"'):
        read(tmp_path)


def test_a_column_that_only_some_files_have_is_not_silently_lost(tmp_path):
    written(tmp_path, "time,x\n0,1\n", "01.csv")
    written(tmp_path, "Time,X,y\n0,1,2\n", "b.csv")
    with pytest.raises(Refusal, match='has a column "y"'):
        read(tmp_path)


def test_dates_count_from_the_column_that_event_times_count_from():
    labs = pl.DataFrame(
        {"patient_id": "b", "time": ["2020-03-01 21:00", "2020-03-02 00:30"], "x": [5, 7]}
    )
    assert read(labs, BY_CLOCK, CLOCKED).rows.select("step", "last").rows() == [
        (1, None),
        (2, None),
        (3, 7),
    ]


def persyst(folder, name, days, swapped=False):
    """Two minutes of an export, in which each column holds its own number."""
    trends = [
        ("FFT Spectrogram, Left Hemisphere", 40),
        ("aEEG, Left Hemisphere", 5),
        ("aEEG, Right Hemisphere", 5),
    ]
    trends += [
        ("Suppression Ratio, Left Hemisphere", 1),
        ("Suppression Ratio, Right Hemisphere", 1),
    ]
    values = {
        label: range(10 * number, 10 * number + width)
        for number, (label, width) in enumerate(trends)
    }
    order = list(values)[:: -1 if swapped else 1]
    labels = ",".join(f'"{label}"' + "," * (len(values[label]) - 1) for label in order)
    names = ",".join(
        f"I{k + 1}_{i + 1}" for k, label in enumerate(order) for i in range(len(values[label]))
    )
    cells = ",".join(str(value) for label in order for value in values[label])
    rows = "".join(f"{days + second / 86400:.8f},{second},{cells}\n" for second in range(120))
    header = (
        "File,x.lay\nPatientName,Secret Name\nPatientID,99\nPatientBirthDate,1950\n"
        "TestDate,2020\nTestTime,1\n"
    )
    written(folder, f"{header},,{labels}\nClockDateTime,Time,{names}\n{rows}", name)


def test_persyst_trends_are_found_by_label_and_placed_by_the_clock(tmp_path):
    midnight = 43892
    persyst(tmp_path, "b_1.csv", midnight)
    persyst(tmp_path, "b_2.csv", midnight + 2 / 24, swapped=True)
    found = read(tmp_path, BY_CLOCK, CLOCKED)
    third, fifth = (found.rows.filter(step=step).drop("step") for step in (3, 5))
    assert_frame_equal(third, fifth)
    means = dict(third.select("feature", "mean").rows())
    assert len(means) == 12
    assert [means[f"aeeg_{name}_left"] for name in ("max", "min", "median", "p75", "p25")] == [
        10,
        11,
        12,
        13,
        14,
    ]
    assert means["suppression_right"] == 40
    assert "Secret" not in str(found)
    assert read(tmp_path, "").rows.drop_nulls("mean")["step"].unique().to_list() == [1, 3]


def test_a_persyst_export_without_a_trend_is_refused(tmp_path):
    persyst(tmp_path, "b.csv", 43892)
    written(tmp_path, (tmp_path / "b.csv").read_text().replace("aEEG, Right", "Other"), "b.csv")
    with pytest.raises(Refusal, match='no trend "aEEG, Right Hemisphere"'):
        read(tmp_path)
