-- MAE of the same predictions under each way of turning ratings into numbers. Nothing is refitted.
create or replace view mapping_sensitivity as
with by_fold as (
    select model, run_id, snapshot_id, mapping, repeat, mae_of(probability, reference) as mae
    from predictions
    join expert_references using (snapshot_id, patient_id)
    group by model, run_id, snapshot_id, mapping, repeat, fold
),

repeats as (
    select
        model,
        run_id,
        snapshot_id,
        mapping,
        avg(mae) as mae,
        stddev_samp(mae) as mae_sd,
        count(*) as mae_folds
    from by_fold
    group by model, run_id, snapshot_id, mapping, repeat
)

select
    model,
    mapping,
    avg(mae) as mae,
    avg(mae_sd) as mae_sd,
    sum(mae_folds)::integer as mae_folds,
    run_id,
    snapshot_id
from repeats
group by model, run_id, snapshot_id, mapping;

comment on view mapping_sensitivity is 'Each model''s MAE under each mapping, with its predictions held fixed.';
comment on column mapping_sensitivity.mae_folds is 'The number of folds, over all repeats, that the mean covers.';
