-- The derived classifier's ROC curve, at false positive rates spaced evenly on a log axis. A false
-- positive predicts the unfavorable event for a patient who went on to the favorable one.
create or replace view classifier_roc as
with thresholds as (
    select
        model, run_id, snapshot_id, repeat, landmark, horizon,
        sum(1 - is_unfavorable) over flagged::bigint as false_positives,
        sum(is_unfavorable) over flagged::bigint as true_positives,
        sum(1 - is_unfavorable) over whole::bigint as negatives,
        sum(is_unfavorable) over whole::bigint as positives
    from classifier_scores
    window
        flagged as (partition by model, run_id, repeat, landmark, horizon order by score desc),
        whole as (flagged rows between unbounded preceding and unbounded following)
),

rates as (
    select 10 ^ (range / 20) as fpr
    from range(-60, 1)
),

repeats as (
    select
        model, run_id, snapshot_id, repeat, landmark, horizon, fpr, negatives,
        max(case when false_positives <= fpr * negatives + 1e-9 then true_positives else 0 end)
            / positives as tpr
    from thresholds, rates
    where negatives > 0 and positives > 0
    group by model, run_id, snapshot_id, repeat, landmark, horizon, fpr, negatives, positives
)

select
    model,
    landmark,
    horizon,
    fpr,
    avg(tpr) as tpr,
    max(negatives) as favorable_patients,
    run_id,
    snapshot_id
from repeats
group by all
order by model, landmark, horizon, fpr;

comment on view classifier_roc is 'The derived classifier''s ROC curve at 61 rates from 0.001 to 1; pooled over folds in each repeat and then averaged.';
comment on column classifier_roc.fpr is 'The largest allowed share of the favorable patients who are predicted unfavorable.';
comment on column classifier_roc.tpr is 'The largest share of the unfavorable patients that a threshold finds within that allowance.';
comment on column classifier_roc.favorable_patients is 'The number of favorable patients. Rates below 1 over this all mean no false positive.';
