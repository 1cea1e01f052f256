-- The probability that stands for each rating category.
-- A category is low when its whole interval is at or below the threshold, whatever it maps to.
create or replace view mappings as
with mapped as (
    select snapshot_id, mapping as training_mapping, unnest(mappings) as entry
    from snapshots
),

scale as (
    select snapshot_id, threshold, unnest(scale, recursive := true)
    from snapshots
)

select
    mapped.entry.mapping as mapping,
    scale.category,
    mapped.entry.probability as probability,
    scale.upper_end,
    scale.upper_end <= scale.threshold as is_low,
    mapped.entry.mapping = mapped.training_mapping as is_primary,
    scale.snapshot_id
from mapped
join scale on scale.snapshot_id = mapped.snapshot_id and scale.category = mapped.entry.category;

comment on view mappings is 'The probability that stands for each rating category, under each mapping.';
comment on column mappings.probability is 'The probability that the category maps to.';
comment on column mappings.upper_end is 'The upper end of the category''s interval.';
