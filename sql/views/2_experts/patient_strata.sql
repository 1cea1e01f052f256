-- The groups by which the paper shows predictions.
create or replace view patient_strata as
select patient_id, outcome as stratum, snapshot_id
from patients
where in_recovery_cohort
union all
select patient_id, 'group ' || expert_group, snapshot_id
from expert_groups;

comment on view patient_strata is 'Each patient under their outcome, and each rated uncertain patient under their expert group too.';
