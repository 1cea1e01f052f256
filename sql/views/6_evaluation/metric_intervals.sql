-- Each headline metric, pooled over folds, is a mean over patients, so it has a standard error.
-- A patient's share of AUROC is DeLong's placement: how much of the other outcome they rank rightly
-- against. Shares are averaged over repeats first, so that a repeat is never counted as a patient.
create or replace macro patient_scores(by_subgroup) as table
with placed as (
    select
        *,
        case recovered
            when 1 then (sum(1 - recovered) over up_to - sum(1 - recovered) over tied / 2)
                / nullif(sum(1 - recovered) over whole, 0)
            when 0 then 1 - (sum(recovered) over up_to - sum(recovered) over tied / 2)
                / nullif(sum(recovered) over whole, 0)
        end as placement
    from scored_predictions
    join strata(by_subgroup) using (snapshot_id, patient_id)
    where recovered is not null
    window
        up_to as (partition by model, run_id, repeat, variable, level order by probability),
        tied as (up_to range between current row and current row),
        whole as (up_to rows between unbounded preceding and unbounded following)
),

certain as (
    select
        model, run_id, snapshot_id, variable, level, patient_id, recovered,
        avg(placement) as placement,
        brier_of(probability, recovered) as squared_error
    from placed
    group by all
)

select
    model, run_id, snapshot_id, variable, level, patient_id,
    unnest(['auroc', 'brier']) as metric,
    unnest([recovered, 0]) as class,
    unnest([placement, squared_error]) as score
from certain
union all
select model, run_id, snapshot_id, variable, level, patient_id, 'mae', 0, mae_of(probability, reference)
from scored_predictions
join strata(by_subgroup) using (snapshot_id, patient_id)
where reference is not null
group by model, run_id, snapshot_id, variable, level, patient_id;

-- Only AUROC has a class 1: DeLong's variance adds those of the two outcomes.
create or replace macro margin_of(score, class) as
    1.959963984540054 * sqrt(
        var_samp(score) filter (class = 0) / count(*) filter (class = 0)
        + case
            when max(class) = 0 then 0
            else var_samp(score) filter (class = 1) / count(*) filter (class = 1)
        end
    );

create or replace macro stratum_intervals(by_subgroup) as table
select
    model,
    variable,
    level,
    metric,
    avg(score) as estimate,
    case when margin_of(score, class) >= 0 then greatest(estimate - margin_of(score, class), 0) end as low,
    case when margin_of(score, class) >= 0 then least(estimate + margin_of(score, class), 1) end as high,
    count(*) as patients,
    run_id,
    snapshot_id
from patient_scores(by_subgroup)
group by model, run_id, snapshot_id, variable, level, metric;

create or replace view metric_intervals as
select * exclude (variable, level)
from stratum_intervals(false);

create or replace view subgroup_intervals as
from stratum_intervals(true);

comment on macro table patient_scores is 'Each patient''s share of AUROC, Brier score and MAE: their mean is the pooled metric.';
comment on macro margin_of is 'Aggregate: half the width of the 95% interval of a mean of patient_scores.';
comment on macro table stratum_intervals is 'The rows of metric_intervals, or of subgroup_intervals.';
comment on view metric_intervals is 'AUROC, Brier score and MAE pooled over folds, with patient-level 95% intervals that hold the fitted models fixed.';
comment on view subgroup_intervals is 'metric_intervals, within each subgroup.';
