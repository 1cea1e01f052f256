-- Who is at risk at each landmark, and how likely they were to be followed as long as they were.
-- As in riskRegression, an event that ties with a censoring is taken to come first.
create or replace view landmark_risk_sets as
with at_risk as (
    select
        patient_id,
        landmark,
        event as first_event,
        event_time - landmark as remaining_time,
        event = 'censored' as is_censored,
        snapshot_id
    from patients
    join (select snapshot_id, unnest(landmarks) as landmark from snapshots) using (snapshot_id)
    where event_time > landmark
),

-- Tied censorings leave one at a time, which multiplies out to the same Kaplan-Meier step.
steps as (
    select *, 1 - is_censored::double / row_number() over from_last as kept
    from at_risk
    window from_last as (
        partition by snapshot_id, landmark order by remaining_time desc, is_censored desc
    )
)

select
    patient_id,
    landmark,
    first_event,
    remaining_time,
    coalesce(product(kept) over (by_time groups between unbounded preceding and 1 preceding), 1)
        as followed_until,
    product(kept) over by_time as followed_past,
    snapshot_id
from steps
window by_time as (partition by snapshot_id, landmark order by remaining_time);

comment on view landmark_risk_sets is 'One row for each landmark and patient at risk there, with the censoring curve that weights the scores.';
comment on column landmark_risk_sets.first_event is 'The event that in fact came first, or censored.';
comment on column landmark_risk_sets.remaining_time is 'The time from the landmark to that event; always positive.';
comment on column landmark_risk_sets.followed_until is 'G(T-): the Kaplan-Meier chance of not being censored before remaining_time.';
comment on column landmark_risk_sets.followed_past is 'G(T): the chance of not being censored at remaining_time either.';
