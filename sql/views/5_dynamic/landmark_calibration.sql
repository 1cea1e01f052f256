-- Predicted against observed incidence, in tenths of the predictions. Tied predictions share a bin.
-- Each bin has its own Aalen-Johansen estimate, so censoring may depend on the predicted risk.
create or replace view landmark_calibration as
with binned as (
    select
        *,
        1 + 10 * (rank() over by_incidence - 1) // count(*) over whole as bin
    from landmark_cases
    where isfinite(horizon)
    window
        by_incidence as (partition by model, run_id, repeat, landmark, horizon, event order by incidence),
        whole as (by_incidence rows between unbounded preceding and unbounded following)
),

moments as (
    select
        model, run_id, snapshot_id, repeat, landmark, horizon, event, bin,
        case when remaining_time <= horizon then remaining_time else 'infinity' end as moment,
        count(*) as ended,
        count_if(first_event <> 'censored' and remaining_time <= horizon)::bigint as events,
        count_if(first_event = event and remaining_time <= horizon)::bigint as cases,
        sum(incidence) as expected
    from binned
    group by all
),

risk_sets as (
    select *, sum(ended) over from_now::bigint as followed
    from moments
    window from_now as (
        partition by model, run_id, repeat, landmark, horizon, event, bin
        order by moment rows between current row and unbounded following
    )
),

steps as (
    select *, coalesce(product(1 - events / followed) over earlier, 1) * cases / followed as step
    from risk_sets
    window earlier as (
        partition by model, run_id, repeat, landmark, horizon, event, bin
        order by moment rows between unbounded preceding and 1 preceding
    )
),

repeats as (
    select
        model, run_id, snapshot_id, repeat, landmark, horizon, event, bin,
        sum(ended) as patients,
        sum(cases) as cases,
        sum(expected) / sum(ended) as predicted,
        case when max(moment) >= horizon or bool_or(events = followed) then sum(step) end as observed
    from steps
    group by model, run_id, snapshot_id, repeat, landmark, horizon, event, bin
)

select
    model,
    landmark,
    horizon,
    event,
    bin,
    avg(patients) as patients,
    avg(cases) as cases,
    avg(predicted) as predicted,
    avg(observed) as observed,
    run_id,
    snapshot_id
from repeats
group by all
order by model, landmark, horizon, event, bin;

comment on view landmark_calibration is 'Predicted against Aalen-Johansen incidence, in up to ten bins; computed in each repeat and then averaged.';
comment on column landmark_calibration.bin is 'The tenth of the predictions, from 1 (lowest) to 10.';
comment on column landmark_calibration.patients is 'The number of patients in the bin, averaged over repeats.';
comment on column landmark_calibration.cases is 'The number of them seen to have this event by the horizon, averaged over repeats.';
comment on column landmark_calibration.predicted is 'Their mean predicted incidence.';
comment on column landmark_calibration.observed is 'Their Aalen-Johansen incidence. NULL when their follow-up ends in censoring before the horizon.';
