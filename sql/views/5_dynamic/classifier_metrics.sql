-- How well F2 / F1 tells the two unlimited endings apart: pooled over folds, and fold by fold.
create or replace view classifier_metrics as
with ranked as (
    select
        *,
        (rank() over pooled + count(*) over pooled) / 2 as midrank,
        (rank() over in_fold + count(*) over in_fold) / 2 as fold_midrank
    from classifier_scores
    window
        pooled as (partition by model, run_id, repeat, landmark, horizon order by score),
        in_fold as (partition by model, run_id, repeat, landmark, horizon, fold order by score)
),

pooled_repeats as (
    select
        model, run_id, snapshot_id, repeat, landmark, horizon,
        auroc_of(midrank, is_unfavorable) as auroc,
        sum(1 - is_unfavorable) as favorable_patients,
        sum(is_unfavorable) as unfavorable_patients
    from ranked
    group by model, run_id, snapshot_id, repeat, landmark, horizon
),

each_fold as (
    select model, run_id, repeat, landmark, horizon, auroc_of(fold_midrank, is_unfavorable) as auroc
    from ranked
    group by model, run_id, repeat, landmark, horizon, fold
),

folded_repeats as (
    select
        model, run_id, repeat, landmark, horizon,
        avg(auroc) as fold_auroc,
        stddev_samp(auroc) as fold_auroc_sd,
        count(auroc) as auroc_folds
    from each_fold
    group by all
)

select
    model,
    landmark,
    horizon,
    max(favorable_patients)::bigint as favorable_patients,
    max(unfavorable_patients)::bigint as unfavorable_patients,
    avg(auroc) as auroc,
    avg(fold_auroc) as fold_auroc,
    avg(fold_auroc_sd) as fold_auroc_sd,
    sum(auroc_folds)::integer as auroc_folds,
    run_id,
    snapshot_id
from pooled_repeats
join folded_repeats using (model, run_id, repeat, landmark, horizon)
group by all
order by model, landmark, horizon;

comment on view classifier_metrics is 'The derived classifier''s AUROC, computed in each repeat and then averaged.';
comment on column classifier_metrics.favorable_patients is 'The number of patients at risk whose first event was the favorable one.';
comment on column classifier_metrics.unfavorable_patients is 'The number whose first event was the unfavorable one: the positives.';
comment on column classifier_metrics.auroc is 'AUROC of F2 / F1 on those patients, pooled over folds, ties counting half.';
comment on column classifier_metrics.fold_auroc is 'The mean of the folds'' own AUROCs, as in the paper.';
comment on column classifier_metrics.fold_auroc_sd is 'Their sample SD. It is no standard error.';
comment on column classifier_metrics.auroc_folds is 'The number of folds, over all repeats, in which AUROC is defined.';
