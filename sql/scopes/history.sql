-- Everything ever stored. Each run is scored against the data that it was fitted on.
create or replace view visible_snapshots as
select snapshot_id
from stored.snapshots;

create or replace view visible_runs as
select runs.run_id, runs.snapshot_id, plans.position
from stored.runs
left join stored.plans using (snapshot_id, run_id);

comment on view visible_snapshots is 'The snapshots that this schema shows: all of them.';
comment on view visible_runs is 'The runs that this schema shows: all of them.';
comment on column visible_runs.position is 'The order in which models are listed.';
