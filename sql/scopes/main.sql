-- Only what is current: the last snapshot, and the finished runs that it calls for.
create or replace view visible_snapshots as
select snapshot_id
from stored.activations
order by position desc
limit 1;

create or replace view visible_runs as
select plans.run_id, plans.snapshot_id, plans.position
from stored.plans
semi join visible_snapshots using (snapshot_id);

comment on view visible_snapshots is 'The snapshot that this schema shows: the current one.';
comment on view visible_runs is 'The runs that this schema shows once they are finished.';
comment on column visible_runs.position is 'The order in which models are listed.';
