-- The data versions and settings behind every other view.
create or replace view snapshots as
select * exclude (definition)
from stored.snapshots
semi join visible_snapshots using (snapshot_id);

comment on view snapshots is 'The data versions and settings that ingest or fit last stored.';
comment on column snapshots.external_name is 'The name of an external cohort; NULL for the study''s own.';
comment on column snapshots.title is 'The study''s title.';
comment on column snapshots.note is 'A caveat for readers of the report.';
comment on column snapshots.synthetic is 'Whether the patients are invented.';
comment on column snapshots.cohort_version is 'A hash of the cohort''s parsed rows.';
comment on column snapshots.ratings_version is 'A hash of the cohort''s ratings.';
comment on column snapshots.series_versions is 'A hash of the summaries of each series.';
comment on column snapshots.folds_version is 'A hash of the folds.';
comment on column snapshots.seed is 'The study''s seed.';
comment on column snapshots.mapping is 'The mapping that training and MAE use.';
comment on column snapshots.scale is 'The upper end of each rating category''s interval.';
comment on column snapshots.mappings is 'The probability of each category, under each mapping.';
comment on column snapshots.features is 'The columns that models may see.';
comment on column snapshots.subgroups is 'The columns that results are broken down by.';
comment on column snapshots.exclusions is 'How many patients each exclusion removed, in order.';
comment on column snapshots.cohort_landmark is 'When set, recovery models cover only those still at risk then.';
comment on column snapshots.time_unit is 'The unit of event times, landmarks and horizons.';
comment on column snapshots.time_step is 'The length of one step of a series.';
comment on column snapshots.events is 'The competing events and their roles.';
comment on column snapshots.landmarks is 'The times at which incidence models are scored.';
comment on column snapshots.horizons is 'The durations over which they are scored.';
comment on column snapshots.curve_times is 'The durations at which incidence_curves has values.';
