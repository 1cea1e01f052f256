-- The study's competing events, and what each means for the patient.
create or replace view event_roles as
select unnest(events, recursive := true), snapshot_id
from snapshots;

comment on view event_roles is 'The study''s competing events, in order, with their roles.';
comment on column event_roles.position is 'The event''s place in dynamic.events, from 1.';
comment on column event_roles.role is 'favorable, unfavorable, limiting, or NULL when it has none.';
