-- Every prediction of a recovery model, made by a fit that never saw the patient.
create or replace view predictions as
select
    runs.model,
    predictions.repeat,
    predictions.fold,
    predictions.patient_id,
    predictions.probability,
    run_id,
    runs.snapshot_id
from runs
join stored.predictions using (run_id);

comment on view predictions is 'One out-of-fold prediction for each recovery model, repeat and patient.';
