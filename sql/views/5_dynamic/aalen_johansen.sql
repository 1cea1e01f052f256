-- What happened to those at risk, with no model. Weighting each event by the inverse chance of
-- still being followed gives exactly the Aalen-Johansen estimate.
create or replace view aalen_johansen as
with grid as (
    select snapshot_id, unnest(list_distinct(curve_times || horizons)) as horizon
    from snapshots
)

select
    landmark,
    horizon,
    event,
    count(*) as at_risk,
    count_if(first_event = event and remaining_time <= horizon)::bigint as cases,
    case when max(remaining_time) >= horizon or min(followed_past) > 0 then
        avg((first_event = event and remaining_time <= horizon)::integer / followed_until)
    end as observed,
    snapshot_id
from landmark_risk_sets
join grid using (snapshot_id)
join event_roles using (snapshot_id)
group by snapshot_id, landmark, horizon, event
order by landmark, event, horizon;

comment on view aalen_johansen is 'The observed cumulative incidence after each landmark, at the horizons and on the fine grid.';
comment on column aalen_johansen.horizon is 'The time after the landmark.';
comment on column aalen_johansen.cases is 'The number who were seen to have this event by then.';
comment on column aalen_johansen.observed is 'The Aalen-Johansen estimate. NULL past the end of a follow-up that ends in censoring.';
