-- Whole-cohort AUROC and Brier score are linear in the unknown outcomes. Each patient adds
-- `centered_rank` to AUROC's numerator, and 1 - 2 p to the squared error, if they recovered.
create or replace view cohort_ranks as
select
    * exclude (run_id, snapshot_id),
    (rank() over by_score + count(*) over by_score - count(*) over whole - 1) / 2 as centered_rank,
    run_id,
    snapshot_id
from scored_predictions
window
    by_score as (partition by model, run_id, repeat order by probability),
    whole as (by_score rows between unbounded preceding and unbounded following);

-- So with k hidden recoveries, the extremes come from the k lowest and the k highest predictions.
create or replace view cohort_bounds as
with known as (
    select
        model, run_id, repeat,
        coalesce(sum(recovered * centered_rank), 0) as known_ranks,
        coalesce(sum(centered_rank) filter (recovered is null), 0) as hidden_ranks,
        sum((probability - coalesce(recovered, 0)) ^ 2) as known_errors,
        coalesce(sum(1 - 2 * probability) filter (recovered is null), 0) as hidden_errors
    from cohort_ranks
    group by all
),

lowest as (
    select
        model, run_id, repeat,
        row_number() over rising as k,
        sum(centered_rank) over rising as ranks,
        sum(1 - 2 * probability) over rising as errors
    from cohort_ranks
    where recovered is null
    window rising as (partition by model, run_id, repeat order by probability rows unbounded preceding)
    union all
    select model, run_id, repeat, 0, 0, 0
    from known
),

-- The k highest are all but the others.
extremes as (
    select
        counts.*,
        lowest.k,
        nullif(recoverers + lowest.k, 0) as positives,
        nullif(positives * (patients - positives), 0) as pairs,
        known_ranks + lowest.ranks as least_ranks,
        known_ranks + hidden_ranks - others.ranks as most_ranks,
        known_errors + hidden_errors - others.errors as least_errors,
        known_errors + lowest.errors as most_errors
    from flag_counts(false) as counts
    join known using (model, run_id, repeat)
    join lowest using (model, run_id, repeat)
    join lowest as others using (model, run_id, repeat)
    where others.k = uncertain - lowest.k
)

select
    model,
    repeat,
    k as hidden_recoveries,
    0.5 + least_ranks / pairs as auroc_low,
    0.5 + most_ranks / pairs as auroc_high,
    least_errors / patients as brier_low,
    most_errors / patients as brier_high,
    (flagged_recoverers + greatest(0, k - uncertain + flagged_uncertain)) / positives as fpr_low,
    (flagged_recoverers + least(k, flagged_uncertain)) / positives as fpr_high,
    uncertain,
    run_id,
    snapshot_id
from extremes;

comment on view cohort_ranks is 'scored_predictions, ranked over the whole cohort in each repeat.';
comment on column cohort_ranks.centered_rank is 'The mid-rank of the probability among all patients, less the mean rank.';
comment on view cohort_bounds is 'The lowest and highest whole-cohort figures if exactly so many uncertain patients would have recovered. Each end is attained. They are no confidence intervals.';
comment on column cohort_bounds.hidden_recoveries is 'How many uncertain patients would have recovered under continued treatment.';
comment on column cohort_bounds.auroc_low is 'The lowest possible AUROC on all patients.';
comment on column cohort_bounds.auroc_high is 'The highest possible.';
comment on column cohort_bounds.brier_low is 'The lowest possible Brier score on all patients.';
comment on column cohort_bounds.brier_high is 'The highest possible.';
comment on column cohort_bounds.fpr_low is 'The lowest possible share of all recoverers who are flagged.';
comment on column cohort_bounds.fpr_high is 'The highest possible.';
comment on column cohort_bounds.uncertain is 'The number of uncertain patients.';
