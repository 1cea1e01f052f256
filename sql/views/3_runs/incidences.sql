-- Cumulative incidences of the patients at risk. The steps between the study's own landmarks are
-- predicted too, for the patient's heat map, but never scored.
create or replace view stepwise_incidences as
select runs.model, incidences.* exclude (run_id), run_id, runs.snapshot_id
from runs
join stored.incidences using (run_id);

create or replace view incidences as
select stepwise_incidences.*
from stepwise_incidences
semi join (select snapshot_id, unnest(landmarks) as landmark from snapshots)
    using (snapshot_id, landmark);

create or replace view incidence_curves as
select
    runs.model,
    curves.* exclude (run_id),
    snapshots.curve_times as times,
    run_id,
    snapshot_id
from runs
join stored.curves using (run_id)
join snapshots using (snapshot_id);

comment on view stepwise_incidences is 'incidences, at the end of every step up to the last landmark.';
comment on view incidences is 'Out-of-fold cumulative incidence for each patient at risk, at the study''s landmarks and horizons and at infinity.';
comment on view incidence_curves is 'The same curves on a fine grid, as lists.';
comment on column incidence_curves.curve is 'The cumulative incidence at each of times.';
comment on column incidence_curves.times is 'Durations after the landmark.';
