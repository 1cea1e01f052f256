-- What each uncertain patient's panel expects, on average.
create or replace view expert_references as
select
    patient_id,
    mapping,
    avg(probability) as reference,
    count(*) as raters,
    is_primary,
    snapshot_id
from uncertain_ratings
group by snapshot_id, patient_id, mapping, is_primary;

comment on view expert_references is 'The mean rating of each rated uncertain patient, under each mapping.';
comment on column expert_references.raters is 'The number of ratings in the mean.';
