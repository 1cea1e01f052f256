-- The incidence models that can be compared with each other: all but the ablations.
create or replace view complete_models as
select model, family, position, run_id, snapshot_id
from runs
join snapshots using (snapshot_id)
where json_array_length(parameters, '$.events') = len(snapshots.events);

comment on view complete_models is 'The incidence models that were trained on all of the study''s events.';
comment on column complete_models.position is 'The order in which models are listed.';
