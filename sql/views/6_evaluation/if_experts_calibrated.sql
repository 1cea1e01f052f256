-- One point inside cohort_bounds: each uncertain patient recovers with the experts' probability.
-- An unrated patient is given the mean of the rated ones.
create or replace view if_experts_calibrated as
with chances as (
    select
        snapshot_id,
        patient_id,
        coalesce(recovered, reference, avg(reference) over (partition by snapshot_id)) as chance
    from patients
    left join (from expert_references where is_primary) using (snapshot_id, patient_id)
    where in_recovery_cohort
    qualify count(reference) over (partition by snapshot_id) > 0
),

expected as (
    select *, chance * (probability <= threshold)::integer as flagged_chance
    from cohort_ranks
    join chances using (snapshot_id, patient_id)
    join (select snapshot_id, threshold from snapshots) using (snapshot_id)
)

select
    model,
    repeat,
    sum(chance) filter (recovered is null) as expected_recoveries,
    sum(flagged_chance) filter (recovered is null) as expected_among_flagged,
    0.5 + sum(chance * centered_rank) / nullif(sum(chance) * sum(1 - chance), 0) as auroc,
    avg(probability * probability + chance * (1 - 2 * probability)) as brier,
    sum(flagged_chance) / nullif(sum(chance), 0) as fpr,
    run_id,
    snapshot_id
from expected
group by model, run_id, snapshot_id, repeat;

comment on view if_experts_calibrated is 'Whole-cohort figures under the assumption that expert references are true probabilities, which no data can check.';
comment on column if_experts_calibrated.expected_recoveries is 'The hidden recoveries that the experts expect. An unrated patient counts as the mean of the rated.';
comment on column if_experts_calibrated.auroc is 'AUROC on all patients, with expected counts in place of outcomes.';
comment on column if_experts_calibrated.brier is 'The expected Brier score on all patients.';
comment on column if_experts_calibrated.fpr is 'Expected flagged recoverers over expected recoverers.';
