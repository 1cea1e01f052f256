-- The only ratings that models train on and that MAE is measured against.
create or replace view uncertain_ratings as
select mapped_ratings.*
from mapped_ratings
join patients using (snapshot_id, patient_id)
where patients.outcome = 'uncertain' and patients.in_recovery_cohort;

comment on view uncertain_ratings is 'The ratings of uncertain patients, once under each mapping.';
comment on column uncertain_ratings.probability is 'The rating as a probability of recovery.';
