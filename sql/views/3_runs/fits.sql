-- What happened in each fold of each run, and what tuning tried there.
create or replace view fits as
select runs.model, fits.repeat, fits.fold, fits.seconds, fits.details, run_id, runs.snapshot_id
from runs
join stored.fits using (run_id);

create or replace view tuning as
with trials as (
    select runs.model, fits.repeat, fits.fold, unnest(fits.trials::json[]) as trial, run_id
    from runs
    join stored.fits using (run_id)
)

select
    model,
    repeat,
    fold,
    trial -> 'settings' as settings,
    trial -> 'scores' as scores,
    (trial -> 'chosen')::boolean as chosen,
    run_id
from trials;

comment on view fits is 'One row for each model and fold.';
comment on column fits.seconds is 'CPU seconds. Work that several models share is split evenly among them.';
comment on column fits.details is 'Chosen hyperparameters, epochs, effective sample size and the like, as JSON.';
comment on view tuning is 'Each candidate that tuning tried inside a training fold.';
comment on column tuning.settings is 'The candidate''s hyperparameters, as JSON.';
comment on column tuning.scores is 'Its scores on the inner validation split, as JSON.';
comment on column tuning.chosen is 'Whether it won.';
