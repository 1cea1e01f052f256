-- A ROC curve at false-positive rates spaced evenly on a log axis, and at 5%. `cases` is the name
-- of a table with model, run_id, snapshot_id, repeat, landmark, horizon, score and is_unfavorable.
-- If m false positives are allowed, the cutoff lies just above the score of the next favorable patient.
create or replace macro roc_of(cases) as table
with cutoffs as (
    select
        model, run_id, snapshot_id, repeat, landmark, horizon,
        sum(1 - is_unfavorable) over (falling rows unbounded preceding) - 1 as false_positives,
        sum(is_unfavorable) over falling - sum(is_unfavorable) over tied as true_positives,
        sum(1 - is_unfavorable) over whole as negatives,
        sum(is_unfavorable) over whole as positives
    from query_table(cases)
    window
        falling as (partition by model, run_id, repeat, landmark, horizon order by score desc),
        tied as (falling range between current row and current row),
        whole as (falling rows between unbounded preceding and unbounded following)
    qualify is_unfavorable = 0 and positives > 0
),

rates as (
    select round(10 ^ (range / 20), 12) as fpr from range(-60, 1)
    union all
    select 0.05
),

allowances as (
    select negatives, fpr, least(floor(fpr * negatives + 1e-9), negatives - 1) as false_positives
    from (select distinct negatives from cutoffs), rates
)

select
    model,
    landmark,
    horizon,
    fpr,
    avg(case fpr when 1 then 1 else true_positives / positives end) as tpr,
    max(negatives)::bigint as favorable_patients,
    run_id,
    snapshot_id
from cutoffs
join allowances using (negatives, false_positives)
group by all
order by model, landmark, horizon, fpr;

create or replace view roc_curves as
with cases as (
    select *, 0 as landmark, 0 as horizon, -probability as score, 1 - recovered as is_unfavorable
    from scored_predictions
    where recovered is not null
)

select * exclude (landmark, horizon)
from roc_of(cases);

comment on macro table roc_of is 'The ROC curves behind roc_curves and classifier_roc.';
comment on view roc_curves is 'Each recovery model''s ROC curve on certain patients, at 62 rates from 0.001 to 1; pooled over folds in each repeat and then averaged.';
comment on column roc_curves.fpr is 'The largest allowed share of the favorable patients who are predicted unfavorable.';
