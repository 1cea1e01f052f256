-- Every rating under every mapping. A direct probability needs none, and counts as the primary.
create or replace view mapped_ratings as
select
    ratings.patient_id,
    ratings.rater_id,
    ratings.category,
    coalesce(mappings.mapping, snapshots.mapping) as mapping,
    coalesce(mappings.probability, ratings.probability) as probability,
    coalesce(mappings.is_low, ratings.probability <= snapshots.threshold) as is_low,
    coalesce(mappings.is_primary, true) as is_primary,
    snapshots.snapshot_id
from snapshots
join stored.ratings on ratings.version = snapshots.ratings_version
left join mappings
    on mappings.snapshot_id = snapshots.snapshot_id and mappings.category = ratings.category;

create or replace view ratings as
select patient_id, rater_id, category, probability, is_low, snapshot_id
from mapped_ratings
where is_primary;

comment on view mapped_ratings is 'Every rating, once under each mapping.';
comment on column mapped_ratings.probability is 'The rating as a probability of recovery.';
comment on view ratings is 'One row for each expert rating, of uncertain and of certain patients.';
comment on column ratings.probability is 'The rating as a probability of recovery, under the primary mapping.';
