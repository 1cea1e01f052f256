-- The table of patient characteristics: by outcome, or by event in a study without outcomes.
create or replace view characteristics as
with described as (
    select covariate_values.*, coalesce(patients.outcome, patients.event) as stratum
    from covariate_values
    join patients using (snapshot_id, patient_id)
    where patients.in_recovery_cohort or (patients.outcome is null and patients.event is not null)
),

summaries as (
    select
        snapshot_id,
        variable,
        is_numeric,
        level,
        coalesce(stratum, 'all') as stratum,
        count(*) as patients,
        count(*) - count(number) as missing,
        avg(number) as mean,
        stddev_samp(number) as sd,
        quantile_cont(number, [0.25, 0.5, 0.75]) as quartiles
    from described
    group by snapshot_id, variable, is_numeric, level, rollup (described.stratum)
)

select
    variable,
    level,
    stratum,
    is_numeric,
    patients,
    case when not is_numeric then
        patients / sum(patients) over (partition by snapshot_id, variable, stratum)
    end as share,
    case when is_numeric then missing end as missing,
    mean,
    sd,
    quartiles[1] as p25,
    quartiles[2] as median,
    quartiles[3] as p75,
    snapshot_id
from summaries;

comment on view characteristics is 'Each feature and subgroup, summarized for all patients and by outcome.';
comment on column characteristics.level is 'A level of a categorical column, NULL standing for missing. NULL for a numeric column.';
comment on column characteristics.stratum is 'all, or an outcome; in a study without outcomes, an event.';
comment on column characteristics.is_numeric is 'Whether the row summarizes a numeric column.';
comment on column characteristics.patients is 'Patients in the stratum; for a categorical column, those with this level.';
comment on column characteristics.share is 'The level''s share of the stratum.';
comment on column characteristics.missing is 'Patients with no value of a numeric column.';
comment on column characteristics.mean is 'The mean of a numeric column.';
comment on column characteristics.sd is 'Its sample standard deviation.';
comment on column characteristics.p25 is 'Its lower quartile.';
comment on column characteristics.median is 'Its median.';
comment on column characteristics.p75 is 'Its upper quartile.';
