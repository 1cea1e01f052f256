-- A patient is flagged when the probability of recovery is at or below the threshold. "Positive" is
-- that poor prognosis, so a false positive is a flagged patient who recovered.
create or replace macro flag_counts(by_subgroup) as table
with flags as (
    select *, probability <= threshold as is_flagged
    from scored_predictions
    join strata(by_subgroup) using (snapshot_id, patient_id)
    join (select snapshot_id, threshold from snapshots) using (snapshot_id)
)

select
    model, run_id, snapshot_id, variable, level, repeat,
    count(*) as patients,
    count(*) filter (recovered = 1) as recoverers,
    count(*) filter (recovered = 1 and is_flagged) as flagged_recoverers,
    count(*) filter (recovered = 0) as unfavorable,
    count(*) filter (recovered = 0 and is_flagged) as flagged_unfavorable,
    count(*) filter (recovered is null) as uncertain,
    count(*) filter (recovered is null and is_flagged) as flagged_uncertain
from flags
group by all;

create or replace macro stratum_flag_rates(by_subgroup) as table
select
    model,
    variable,
    level,
    patients,
    uncertain / patients as uncertain_share,
    recoverers,
    avg(flagged_recoverers) as flagged_recoverers,
    avg(flagged_recoverers / nullif(recoverers, 0)) as fpr,
    avg(exact.low) as fpr_low,
    avg(exact.high) as fpr_high,
    avg(flagged_unfavorable / nullif(unfavorable, 0)) as sensitivity,
    avg(flagged_uncertain) as flagged_uncertain,
    run_id,
    snapshot_id
from flag_counts(by_subgroup)
left join stored.exact_intervals as exact
    on exact.trials = recoverers and exact.successes = flagged_recoverers
group by model, run_id, snapshot_id, variable, level, patients, uncertain, recoverers;

create or replace view flag_rates as
select * exclude (variable, level)
from stratum_flag_rates(false);

comment on macro table flag_counts is 'How many patients of each outcome a model flags in each repeat.';
comment on macro table stratum_flag_rates is 'The rows of flag_rates, for the cohort or by subgroup.';
comment on view flag_rates is 'How often each model flags a patient, by outcome; computed in each repeat and then averaged.';
