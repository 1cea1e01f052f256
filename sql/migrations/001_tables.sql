-- Data is named by its content, and rows are only ever added.
-- No foreign keys, which block migrations, and no key on the long tables, whose index would
-- dominate the cost of a write: tests hold those references.

-- A cohort's covariates are two lists a patient, in the order of these names.
create table stored.cohorts (
    version varchar primary key,
    number_names varchar[] not null,
    level_names varchar[] not null
);

create table stored.patients (
    version varchar not null,
    patient_id varchar not null,
    outcome varchar check (outcome in ('favorable', 'unfavorable', 'uncertain')),
    event varchar,
    event_time double check (event_time >= 0 and isfinite(event_time)),
    -- ISO 8601. It places series that are timed by the clock, and no view shows it.
    time_zero varchar,
    "group" varchar,
    fold varchar,
    numbers double[] not null,
    levels varchar[] not null
);

-- Ids alone, so that a later file of ratings or samples can tell them from mistyped ones.
create table stored.excluded (
    version varchar not null,
    patient_id varchar not null
);

create table stored.ratings (
    version varchar not null,
    patient_id varchar not null,
    rater_id varchar,
    category integer,
    probability double check (probability between 0 and 1),
    check ((category is null) <> (probability is null))
);

create table stored.series (
    version varchar not null,
    patient_id varchar not null,
    step integer not null,
    feature varchar not null,
    min double,
    max double,
    mean double,
    p25 double,
    median double,
    p75 double,
    last double,
    coverage double not null
);

-- Where each patient's series was cut, which tells whether it can outlive a corrected cohort.
create table stored.series_cuts (
    version varchar not null,
    patient_id varchar not null,
    event_time double,
    last_kept double,
    dropped bigint not null
);

create table stored.folds (
    version varchar not null,
    patient_id varchar not null,
    repeat integer not null check (repeat >= 1),
    fold integer not null check (fold >= 1)
);

-- Data versions and settings that were in force together. `definition` is the whole of it;
-- the other columns spell out what the views need.
create table stored.snapshots (
    snapshot_id varchar primary key,
    definition varchar not null,
    external_name varchar,
    title varchar not null,
    note varchar not null,
    synthetic boolean not null,
    cohort_version varchar not null,
    ratings_version varchar,
    series_versions struct(series varchar, version varchar)[] not null,
    folds_version varchar,
    seed bigint not null,
    threshold double not null,
    mapping varchar not null,
    scale struct(category integer, upper_end double)[] not null,
    mappings struct(mapping varchar, category integer, probability double)[] not null,
    features varchar[] not null,
    subgroups varchar[] not null,
    exclusions struct(step integer, reason varchar, patients integer)[] not null,
    cohort_landmark double,
    time_unit varchar not null,
    time_step double not null,
    events struct(event varchar, position integer, role varchar)[] not null,
    landmarks double[] not null,
    horizons double[] not null,
    curve_times double[] not null
);

-- The last row names the current snapshot.
create table stored.activations (
    position integer primary key,
    snapshot_id varchar not null,
    activated_at timestamp not null
);

-- The runs that a snapshot calls for, fitted or not.
create table stored.plans (
    snapshot_id varchar not null,
    model varchar not null,
    run_id varchar not null,
    position integer not null,
    primary key (snapshot_id, model)
);

create table stored.runs (
    run_id varchar primary key,
    snapshot_id varchar not null,
    model varchar not null,
    family varchar not null,
    kind varchar not null check (kind in ('recovery', 'incidence')),
    parameters json not null,
    settings json not null,
    libraries json not null,
    finished_at timestamp not null
);

create table stored.fits (
    run_id varchar not null,
    repeat integer not null,
    fold integer not null,
    seconds double not null,
    details json not null,
    trials json not null,
    primary key (run_id, repeat, fold)
);

create table stored.failures (
    run_id varchar not null,
    reason varchar not null,
    failed_at timestamp not null
);

-- NaN sorts above 1, so these checks refuse it too.
create table stored.predictions (
    run_id varchar not null,
    repeat integer not null,
    fold integer not null,
    patient_id varchar not null,
    probability double not null check (probability between 0 and 1)
);

create table stored.incidences (
    run_id varchar not null,
    repeat integer not null,
    fold integer not null,
    patient_id varchar not null,
    landmark double not null,
    horizon double not null,
    event varchar not null,
    incidence double not null check (incidence between 0 and 1)
);

-- One value for each of the snapshot's curve_times.
create table stored.curves (
    run_id varchar not null,
    repeat integer not null,
    fold integer not null,
    patient_id varchar not null,
    landmark double not null,
    event varchar not null,
    curve float[] not null
);

-- A model fitted on all patients, as the bytes of its model file.
create table stored.trained (
    run_id varchar primary key,
    model varchar not null,
    snapshot_id varchar not null,
    content blob not null,
    trained_at timestamp not null
);

-- Each scoring of a trained model on an external cohort, whose predictions are a run.
create table stored.validations (
    position integer primary key,
    run_id varchar not null,
    trained_run_id varchar not null,
    from_file boolean not null,
    training_patients integer not null,
    -- The training cohort in aggregate, since a model file brings no rows to compare with.
    training_mix struct(variable varchar, level varchar, mean double, sd double)[] not null
);

-- The two figures that SQL computes badly, kept where its views can join them.

-- Clopper-Pearson 95% intervals, for every count out of each number of recoverers that occurs.
create table stored.exact_intervals (
    trials integer not null,
    successes integer not null,
    low double not null,
    high double not null
);

-- Logistic recalibration of each recovery run, in each repeat.
create table stored.calibrations (
    run_id varchar not null,
    repeat integer not null,
    intercept double,
    slope double
);
