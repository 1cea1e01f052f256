-- One row for each model that has been fitted in every fold.
create or replace view runs as
select
    runs.model,
    runs.family,
    runs.run_id,
    runs.kind,
    visible_runs.position,
    runs.parameters,
    runs.settings,
    runs.libraries,
    runs.finished_at,
    visible_runs.snapshot_id
from visible_runs
join stored.runs using (run_id);

comment on view runs is 'One row for each model that has been fitted in every fold.';
comment on column runs.kind is 'recovery (its rows are in predictions) or incidence (in incidences).';
comment on column runs.position is 'The order in which models are listed.';
comment on column runs.parameters is 'What sets the model apart within its family, as JSON.';
comment on column runs.settings is 'Everything that the run id hashes, as JSON.';
comment on column runs.libraries is 'The versions of the libraries that fitted it, as JSON.';
comment on column runs.finished_at is 'When it was stored, in UTC.';
