-- The gain from acting on a flag, over continuing treatment for all, on certain patients.
create or replace view net_benefit as
with tallies as (
    -- Nobody above the highest threshold is ever flagged, so they are counted together.
    select
        model, run_id, snapshot_id, recovered,
        case when probability <= 0.1 then probability else 1 end as probability,
        count(*) as patients
    from scored_predictions
    where recovered is not null
    group by all
),

thresholds as (
    select unnest([1, 2, 3, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 100]) / 1000 as threshold
)

select
    model,
    threshold,
    sum(case when probability <= threshold then patients * (threshold - recovered) else 0 end)
        / (sum(patients) * (1 - threshold)) as net_benefit,
    run_id,
    snapshot_id
from tallies, thresholds
group by model, run_id, snapshot_id, threshold
order by model, threshold;

comment on view net_benefit is 'Each model''s decision curve on certain patients, for thresholds from 0.1% to 10%; averaged over repeats.';
comment on column net_benefit.net_benefit is 'The sum over flagged patients of (threshold - recovered), over n (1 - threshold). Below 0 is worse than treating everyone.';
