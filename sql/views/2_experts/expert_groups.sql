-- Whether an uncertain patient's experts agree on which side of the threshold the patient is.
create or replace view expert_groups as
select
    patient_id,
    case when bool_and(is_low) then 'A' when bool_or(is_low) then 'C' else 'B' end as expert_group,
    snapshot_id
from uncertain_ratings
where is_primary
group by snapshot_id, patient_id;

comment on view expert_groups is 'The expert group of each rated uncertain patient. No mapping changes it.';
