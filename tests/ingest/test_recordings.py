import contextlib
import datetime

import edfio
import numpy as np
import polars as pl
import pytest
import wfdb
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy import signal

from labelwh import Refusal
from labelwh.ingest.cohort import read_cohort
from labelwh.ingest.series import read_series
from tests.tables.cohorts import study_of

MINUTES = '[time]\nunit = "minutes"\n'


def read(source, settings=MINUTES, ids=("p1",), **columns):
    study = study_of(settings)
    cohort = pl.DataFrame({"patient_id": ids, "event": "death", "event_time": 10_000} | columns)
    rows = read_series(source, "eeg", study, read_cohort(cohort, study).patients, set()).rows
    return rows.pivot("feature", index=["patient_id", "step"], values="mean")


def electrodes(seconds=120, rate=256, suppressed=0.0):
    """C3, P3, C4 and P4. The derivations swing 60 and 30 microvolts; the left one in bursts."""
    time = np.arange(round(seconds * rate)) / rate
    wave = np.sin(2 * np.pi * 7 * time)
    noise = np.random.default_rng(0).normal(0, 0.3, (4, len(time)))
    shared = 200 + 40 * np.sin(2 * np.pi * 3 * time)
    bursts = time % 10 >= 10 * suppressed
    return shared + noise + np.array([30 * wave * bursts, 0 * wave, 15 * wave, 0 * wave])


def write_edf(
    path, data, rate=256, labels=("C3", "P3", "C4", "P4"), unit="uV", start=None, **options
):
    signals = [
        edfio.EdfSignal(row, rate, label=label, physical_dimension=unit, **options)
        for row, label in zip(data, labels, strict=True)
    ]
    dated = (
        {"recording": edfio.Recording(startdate=start.date()), "starttime": start.time()}
        if start
        else {}
    )
    edfio.Edf(signals, annotations=[], **dated).write(path)
    return path


@pytest.mark.parametrize(
    ("rate", "labels", "unit", "scale"),
    [
        (256, ("EEG C3-Ref", "EEG P3-Ref", "EEG C4-Ref", "EEG P4-Ref"), "uV", 1),
        (200, ("T7..", "P7.", "t4", "T6"), "mV", 1e-3),
        (500, ("Fp1", "F3", "Fp2", "F4"), "V", 1e-6),
    ],
)
def test_a_known_amplitude_comes_back(tmp_path, rate, labels, unit, scale):
    write_edf(tmp_path / "p1.EDF", electrodes(rate=rate) * scale, rate, labels, unit)
    found = read(tmp_path)
    assert found["aeeg_median_left"].to_list() == pytest.approx([60, 60], rel=0.05)
    assert found["aeeg_p25_right"].to_list() == pytest.approx([30, 30], rel=0.05)
    assert found["suppression_left"].to_list() == [0, 0]


@pytest.mark.parametrize("share", [0.2, 0.5, 0.8, 1])
def test_a_known_suppressed_share_comes_back(tmp_path, share):
    found = read(write_edf(tmp_path / "p1.edf", electrodes(180, suppressed=share)))[1:]
    assert found["suppression_left"].to_list() == pytest.approx([100 * share] * 2, rel=0.05)
    assert found["suppression_right"].to_list() == [0, 0]


def test_a_bipolar_recording_is_used_as_it_is(tmp_path):
    data = electrodes()
    found = read(write_edf(tmp_path / "p1.edf", data[::2] - data[1::2], labels=("C3-P3", "P4-C4")))
    assert found.row(1, named=True)["aeeg_median_right"] == pytest.approx(30, rel=0.05)


@pytest.mark.parametrize("fault", ["disconnected", "saturated", "bridged"])
def test_a_dead_stretch_is_missing_and_never_suppression(tmp_path, fault):
    data, minute = electrodes(180), slice(60 * 256, 120 * 256)
    faults = {
        "disconnected": 0,
        "saturated": (50 * (data[:2, minute] - 200)).clip(-500, 500),
        "bridged": data[1, minute],
    }
    data[:2, minute] = faults[fault]
    found = read(write_edf(tmp_path / "p1.edf", data, physical_range=(-500, 500)))
    assert found["suppression_left"].to_list() == [0, None, 0]
    assert found["aeeg_max_left"].fill_null(-1).to_list() == pytest.approx([60, -1, 60], rel=0.05)
    assert found["suppression_right"].to_list() == [0, 0, 0]


def test_what_follows_a_step_does_not_change_it(tmp_path):
    data = electrodes(suppressed=0.5)
    before = read(write_edf(tmp_path / "p1.edf", data, physical_range=(-500, 500)))
    data[0, 60 * 256 :] += 100
    after = read(write_edf(tmp_path / "p1.edf", data, physical_range=(-500, 500)))
    assert [before.row(k) == after.row(k) for k in (0, 1)] == [True, False]


def test_several_files_are_placed_on_the_patients_clock(tmp_path):
    for name, minute in [("p1_b.edf", 2), ("p1_a.edf", 5)]:
        write_edf(tmp_path / name, electrodes(60), start=datetime.datetime(2020, 3, 1, 10, minute))
    assert read(tmp_path).drop_nulls()["step"].to_list() == [1, 4]
    anchored = read(tmp_path, MINUTES + '[cohort]\ntime_zero = "arrest"', arrest="2020-03-01 10:00")
    assert anchored.drop_nulls()["step"].to_list() == [3, 6]


def test_files_that_claim_the_same_time_are_refused(tmp_path):
    for name in ("p1_a.edf", "p1_b.edf"):
        write_edf(tmp_path / name, electrodes(60), start=datetime.datetime(2011, 1, 1))
    with pytest.raises(Refusal, match=r"p1_b\.edf starts before p1_a\.edf ends"):
        read(tmp_path)


def test_a_gap_inside_a_discontinuous_file_moves_what_follows(tmp_path):
    content = (
        write_edf(tmp_path / "p1.edf", electrodes(160)).read_bytes().replace(b"EDF+C", b"EDF+D")
    )
    (tmp_path / "p1.edf").write_bytes(content)
    assert read(tmp_path).drop_nulls()["step"].to_list() == [1, 2, 3]
    for second in range(100, 160):
        content = content.replace(b"+%d\x14\x14" % second, b"+%d\x14\x14" % (second + 200))
    (tmp_path / "p1.edf").write_bytes(content)
    assert read(tmp_path).drop_nulls()["step"].to_list() == [1, 2, 6]


def test_icare_records_count_from_the_arrest_and_need_a_scale(tmp_path):
    folder = tmp_path / "training/0284"
    folder.mkdir(parents=True)
    (folder / "0284.txt").write_text("Patient: 0284\n")
    for name, labels in [("EEG", ["P4", "C4", "P3", "C3"]), ("ECG", list("abcd"))]:
        about = {"comments": ["Start time: 26:02:00"], "write_dir": str(folder), "fmt": ["16"] * 4}
        wfdb.wrsamp(
            f"0284_001_026_{name}",
            500,
            ["nu"] * 4,
            labels,
            electrodes(60, 500)[::-1].T / 2,
            **about,
        )
    with pytest.raises(Refusal, match="microvolts_per_unit"):
        read(tmp_path, ids=["0284"])
    found = read(tmp_path, "[series.eeg]\nmicrovolts_per_unit = 2", ids=["0284"]).drop_nulls()
    assert found.select("step", "aeeg_median_left").row(0) == pytest.approx((27, 60), rel=0.05)


@given(
    st.lists(
        st.tuples(st.integers(0, 1535), st.sampled_from(b"0159 -.X\0\xff")), min_size=1, max_size=6
    )
)
@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@pytest.mark.filterwarnings("ignore")
def test_a_damaged_header_is_read_or_refused_and_never_crashes(tmp_path, changes):
    content = bytearray(write_edf(tmp_path / "p1.edf", electrodes(20)).read_bytes())
    for place, byte in changes:
        content[place] = byte
    (tmp_path / "p1.edf").write_bytes(content)
    with contextlib.suppress(Refusal):
        assert not (read(tmp_path)["suppression_left"] > 100).any()


def test_healthy_adults_are_continuous_with_the_amplitude_that_a_direct_filter_gives(shared):
    found = read(shared / "data/edf", "", ids=["Subject00", "Subject01"])
    assert found["suppression_left"].max() < 10
    file = edfio.read_edf(shared / "data/edf/Subject00_2.edf")
    chains = [
        np.diff([file.get_signal(f"EEG {name}").data for name in chain.split()], axis=0)
        for chain in ("Fp1 F7 T3 T5 O1", "Fp1 F3 C3 P3 O1")
    ]
    band = signal.filtfilt(*signal.butter(3, (2, 15), "band", fs=500), np.vstack(chains))
    direct = np.median(np.ptp(band.reshape(8, -1, 500), axis=2).mean(axis=0)[3:60])
    assert found["aeeg_median_left"][0] == pytest.approx(direct, rel=0.15)
