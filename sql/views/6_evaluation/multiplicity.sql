-- Models that certain patients cannot tell apart, and how far they disagree on each patient.
create or replace view equally_accurate as
select model, auroc, run_id, snapshot_id
from tradeoff
qualify round(max(auroc) over (partition by snapshot_id) - auroc, 12) <= 0.02;

create or replace view multiplicity as
select
    patient_id,
    repeat,
    count(*) as models,
    min(probability) as lowest,
    max(probability) as highest,
    highest - lowest as probability_range,
    100 * (max(centered_rank) - min(centered_rank))
        / count(*) over (partition by snapshot_id, repeat) as percentile_range,
    snapshot_id
from cohort_ranks
semi join equally_accurate using (run_id)
group by snapshot_id, patient_id, repeat;

create or replace view multiplicity_summary as
with repeats as (
    select
        snapshot_id,
        stratum,
        threshold,
        count(*) as patients,
        max(models) as models,
        median(probability_range) as probability_range,
        median(percentile_range) as percentile_range,
        avg((lowest <= threshold and highest > threshold)::integer) as disputed,
        min(lowest) <= threshold as is_reached
    from multiplicity
    join patient_strata using (snapshot_id, patient_id)
    cross join (select unnest([1, 5, 10]) / 100 as threshold)
    group by snapshot_id, stratum, threshold, repeat
)

select
    stratum,
    threshold,
    max(patients) as patients,
    max(models) as models,
    avg(probability_range) as probability_range,
    avg(percentile_range) as percentile_range,
    case when bool_or(bool_or(is_reached)) over (partition by snapshot_id, threshold) then
        avg(disputed)
    end as disputed,
    snapshot_id
from repeats
group by snapshot_id, stratum, threshold
order by stratum, threshold;

comment on view equally_accurate is 'The recovery models whose mean AUROC is within 0.02 of the best.';
comment on view multiplicity is 'The spread of the equally accurate models'' predictions for each patient.';
comment on column multiplicity.models is 'The number of equally accurate models.';
comment on column multiplicity.lowest is 'The lowest probability that any of them gives the patient.';
comment on column multiplicity.highest is 'The highest.';
comment on column multiplicity.probability_range is 'The highest less the lowest.';
comment on column multiplicity.percentile_range is 'The range of the patient''s percentile in the cohort, which a pure shift leaves at 0.';
comment on view multiplicity_summary is 'multiplicity by outcome and expert group, at thresholds of 1%, 5% and 10%.';
comment on column multiplicity_summary.models is 'The number of equally accurate models.';
comment on column multiplicity_summary.probability_range is 'The median patient''s range of probabilities.';
comment on column multiplicity_summary.percentile_range is 'The median patient''s range of percentiles.';
comment on column multiplicity_summary.disputed is 'The share of patients whom some models flag and others do not. NULL when no model flags anybody.';
