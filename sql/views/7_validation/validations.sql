-- Trained models scored on external cohorts. Select these from schema external.
create or replace view validations as
select
    runs.model,
    snapshots.external_name,
    runs.kind,
    validations.training_patients,
    not validations.from_file as overlap_checked,
    run_id,
    snapshot_id
from runs
join snapshots using (snapshot_id)
join stored.validations using (run_id)
qualify validations.position = max(validations.position) over (partition by run_id);

create or replace view case_mix_shift as
with trained as (
    select run_id, unnest(arg_max(training_mix, position), recursive := true)
    from stored.validations
    group by run_id
),

sides as (
    select run_id, variable, level, mean as training_mean, sd as training_sd
    from trained
    union all by name
    select run_id, variable, level, mean as external_mean, sd as external_sd
    from case_mix
    join validations using (snapshot_id)
    semi join trained using (run_id, variable)
),

-- Another site may spell a level in another case. A level that one side lacks has a share of 0.
paired as (
    select
        run_id,
        variable,
        min(level) as level,
        case when count(level) > 0 then 0 end as absent,
        coalesce(max(training_mean), absent) as training_mean,
        coalesce(max(external_mean), absent) as external_mean,
        max(training_sd) as training_sd,
        max(external_sd) as external_sd
    from sides
    group by run_id, variable, lower(level)
)

select
    model,
    external_name,
    variable,
    level,
    training_mean,
    external_mean,
    (external_mean - training_mean) / nullif(sqrt(
        coalesce(training_sd ^ 2, greatest(training_mean * (1 - training_mean), 0)) / 2
        + coalesce(external_sd ^ 2, greatest(external_mean * (1 - external_mean), 0)) / 2
    ), 0) as standardized_difference,
    run_id,
    snapshot_id
from paired
join validations using (run_id)
order by external_name, model, variable, level;

comment on view validations is 'One row for each trained model that was scored on an external cohort.';
comment on column validations.kind is 'recovery or incidence.';
comment on column validations.training_patients is 'The number of patients that the model was trained on.';
comment on column validations.overlap_checked is 'Whether the cohort was checked for training patients. A model file has no rows to check against.';
comment on view case_mix_shift is 'An external cohort''s case mix beside that of the model''s training patients.';
comment on column case_mix_shift.variable is 'The name of a feature, or (outcome).';
comment on column case_mix_shift.training_mean is 'The mean, or the level''s share, in training.';
comment on column case_mix_shift.external_mean is 'The same in the external cohort.';
comment on column case_mix_shift.standardized_difference is 'Their difference over the root mean variance. Beyond 0.1 either way is commonly read as a shift.';
