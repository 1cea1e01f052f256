-- The split evaluation: certain patients against their outcomes, uncertain ones against experts.
create or replace view fold_metrics as
with ranked as (
    select *, (rank() over by_score + count(*) over by_score) / 2 as midrank
    from scored_predictions
    window by_score as (
        partition by model, run_id, repeat, fold, recovered is null order by probability
    )
)

select
    model,
    repeat,
    fold,
    auroc_of(midrank, recovered) as auroc,
    brier_of(probability, recovered) as brier,
    mae_of(probability, reference) as mae,
    count(recovered) as certain,
    count(reference) as rated,
    run_id,
    snapshot_id
from ranked
group by model, run_id, snapshot_id, repeat, fold;

comment on view fold_metrics is 'AUROC, Brier score and MAE of each recovery model in each fold.';
