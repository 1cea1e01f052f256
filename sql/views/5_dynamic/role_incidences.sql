-- The paper's F1, F2 and F3 side by side. Empty unless the study names all three roles.
create or replace view role_incidences as
with complete_roles as (
    select snapshot_id, event, role
    from event_roles
    qualify count(role) over (partition by snapshot_id) = 3
)

select
    model,
    repeat,
    fold,
    patient_id,
    landmark,
    horizon,
    max(incidence) filter (role = 'favorable') as favorable,
    max(incidence) filter (role = 'unfavorable') as unfavorable,
    max(incidence) filter (role = 'limiting') as limiting,
    run_id,
    snapshot_id
from stepwise_incidences
join complete_roles using (snapshot_id, event)
group by all;

comment on view role_incidences is 'stepwise_incidences, with a column for each role. An event that an ablation leaves out is NULL.';
comment on column role_incidences.favorable is 'F1: the incidence of the favorable event, such as awakening.';
comment on column role_incidences.unfavorable is 'F2: the incidence of the unfavorable event, such as death.';
comment on column role_incidences.limiting is 'F3: the incidence of the limiting event, such as withdrawal.';
