-- Every series, summarized by step. Step s covers [(s - 1) * step, s * step).
create or replace view series_summaries as
with versions as (
    select snapshot_id, time_step, unnest(series_versions, recursive := true)
    from snapshots
)

select
    versions.series,
    summaries.patient_id,
    summaries.step,
    summaries.step * versions.time_step as known_at,
    summaries.* exclude (version, patient_id, step),
    versions.snapshot_id
from versions
join stored.series as summaries using (version);

comment on view series_summaries is 'The summaries of each series, for each patient and step. An empty step is a row of NULLs.';
comment on column series_summaries.series is 'The name of the series.';
comment on column series_summaries.step is 'The step, from 1.';
comment on column series_summaries.known_at is 'The end of the step, in the study''s time unit. No model sees it earlier.';
