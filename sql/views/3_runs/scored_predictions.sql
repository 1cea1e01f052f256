-- Each prediction beside what it is judged against: an outcome, or an expert reference.
create or replace view scored_predictions as
with labels as (
    select snapshot_id, patient_id, patients.outcome, patients.recovered, panels.reference
    from patients
    left join (from expert_references where is_primary) as panels using (snapshot_id, patient_id)
)

select
    predictions.* exclude (run_id, snapshot_id),
    labels.outcome,
    labels.recovered,
    labels.reference,
    predictions.run_id,
    predictions.snapshot_id
from predictions
join labels using (snapshot_id, patient_id);

comment on view scored_predictions is 'Each prediction with the patient''s outcome, or expert reference.';
