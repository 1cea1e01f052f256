-- The paper's derived classifier. Only patients who in the end had the favorable or the unfavorable
-- event can be scored, so it says nothing of those whose treatment was limited.
create or replace view classifier_scores as
with decided as (
    select snapshot_id, landmark, patient_id, (role = 'unfavorable')::integer as is_unfavorable
    from landmark_risk_sets
    join (select snapshot_id, event as first_event, role from event_roles)
        using (snapshot_id, first_event)
    where role in ('favorable', 'unfavorable')
)

select
    model,
    repeat,
    fold,
    patient_id,
    landmark,
    horizon,
    case
        when favorable > 0 then unfavorable / favorable
        when unfavorable > 0 then 'infinity'
        else 1
    end as score,
    is_unfavorable,
    run_id,
    snapshot_id
from role_incidences
join decided using (snapshot_id, landmark, patient_id)
where unfavorable is not null and isfinite(horizon);

comment on view classifier_scores is 'The derived classifier''s score of each patient at risk whose first event was favorable or unfavorable.';
comment on column classifier_scores.score is 'F2 / F1, or 1 when both are 0. Higher predicts the unfavorable event.';
comment on column classifier_scores.is_unfavorable is '1 if the unfavorable event came first, at any time; 0 if the favorable one did.';
