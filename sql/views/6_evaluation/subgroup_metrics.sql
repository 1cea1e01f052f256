-- Unequal withdrawal hides unequal errors, so each figure stands beside the uncertain share.
create or replace view subgroup_metrics as
with headline as (
    select
        model, run_id, variable, level,
        max(estimate) filter (metric = 'auroc') as auroc,
        max(estimate) filter (metric = 'brier') as brier,
        max(estimate) filter (metric = 'mae') as mae
    from subgroup_intervals
    group by all
),

averages as (
    select
        model, run_id, variable, level,
        avg(probability) filter (recovered is not null) as predicted,
        avg(recovered) as observed
    from scored_predictions
    join subgroups using (snapshot_id, patient_id)
    group by all
)

select
    rates.* exclude (run_id, snapshot_id),
    auroc,
    brier,
    mae,
    predicted,
    observed,
    rates.run_id,
    rates.snapshot_id
from stratum_flag_rates(true) as rates
left join headline
    on (headline.model, headline.run_id, headline.variable) = (rates.model, rates.run_id, rates.variable)
    and headline.level is not distinct from rates.level
left join averages
    on (averages.model, averages.run_id, averages.variable) = (rates.model, rates.run_id, rates.variable)
    and averages.level is not distinct from rates.level
order by rates.model, rates.variable, rates.level;

comment on view subgroup_metrics is 'Each model''s figures in each subgroup, pooled over folds. subgroup_intervals has their intervals.';
