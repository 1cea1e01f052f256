-- Features and subgroups in long form, which is the same for every study.
create or replace view covariate_values as
with listed as (
    select snapshots.snapshot_id, patients.*, cohorts.number_names, cohorts.level_names
    from snapshots
    join stored.cohorts on cohorts.version = snapshots.cohort_version
    join stored.patients on patients.version = cohorts.version
)

select
    patient_id,
    unnest(number_names) as variable,
    true as is_numeric,
    unnest(numbers) as number,
    null::varchar as level,
    snapshot_id
from listed
union all
select patient_id, unnest(level_names), false, null, unnest(levels), snapshot_id
from listed;

comment on view covariate_values is 'One row for each patient and each feature or subgroup column.';
comment on column covariate_values.is_numeric is 'Whether the value is in number, rather than in level.';
comment on column covariate_values.number is 'The value of a numeric column; NULL when missing.';
comment on column covariate_values.level is 'The value of a categorical column; NULL when missing.';
