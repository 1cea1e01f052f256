-- Where each patient at risk stands on each event when a horizon is reached. Those whose status
-- is known are weighted to stand in for those who were censored before then.
create or replace view landmark_statuses as
with statuses as (
    select
        landmark_risk_sets.*,
        horizon,
        event,
        case
            when remaining_time > horizon then 'event-free'
            when first_event = event then 'case'
            when first_event = 'censored' then 'censored'
            else 'competing'
        end as status,
        min(case when remaining_time <= horizon then followed_past else 1 end)
            over (partition by snapshot_id, landmark, horizon, event) as followed_to_horizon
    from landmark_risk_sets
    join (select snapshot_id, unnest(horizons) as horizon from snapshots) using (snapshot_id)
    join event_roles using (snapshot_id)
)

select
    patient_id,
    landmark,
    horizon,
    event,
    status,
    case
        when followed_to_horizon = 0 then null
        when status = 'censored' then 0
        when status = 'event-free' then 1 / followed_to_horizon
        else 1 / followed_until
    end as weight,
    remaining_time,
    followed_past,
    snapshot_id
from statuses;

comment on view landmark_statuses is 'Each patient at risk, for each of the study''s landmarks, horizons and events.';
comment on column landmark_statuses.status is 'By the horizon: case (had this event), competing (had another), censored, or event-free.';
comment on column landmark_statuses.weight is 'The inverse probability of censoring weight. NULL for all when censoring leaves nobody past the horizon.';
comment on column landmark_statuses.remaining_time is 'The time from the landmark to the first event or to censoring.';
comment on column landmark_statuses.followed_past is 'The Kaplan-Meier chance of not being censored by remaining_time.';
