-- External cohorts, and the latest validation of each model on each. A cohort that is validated
-- again under the same name takes the place of the earlier one, and a model that corrected data
-- has outdated takes its validations with it.
create or replace view visible_runs as
select runs.run_id, runs.snapshot_id, 0 as position
from stored.runs
join stored.snapshots using (snapshot_id)
join stored.validations using (run_id)
where validations.from_file or validations.trained_run_id in (
    select run_id
    from stored.plans
    where snapshot_id = (select arg_max(snapshot_id, position) from stored.activations)
)
qualify validations.position = max(validations.position) over (
    partition by snapshots.external_name, runs.model
);

create or replace view visible_snapshots as
select distinct snapshot_id
from visible_runs;

comment on view visible_snapshots is 'The snapshots that this schema shows: external cohorts.';
comment on view visible_runs is 'The runs that this schema shows: external validations.';
comment on column visible_runs.position is 'The order in which models are listed.';
