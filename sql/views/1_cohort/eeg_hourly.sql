-- The series named eeg, in the paper's terms.
create or replace view eeg_hourly as
select
    patient_id,
    known_at * case snapshots.time_unit
        when 'seconds' then 1 / 3600
        when 'minutes' then 1 / 60
        when 'hours' then 1
        when 'days' then 24
        when 'weeks' then 24 * 7
        when 'months' then 24 * 365.25 / 12
        when 'years' then 24 * 365.25
    end as hour,
    feature,
    min,
    max,
    mean,
    p25,
    median,
    p75,
    coverage,
    snapshot_id
from series_summaries
join snapshots using (snapshot_id)
where series = 'eeg';

comment on view eeg_hourly is 'Six statistics of each hour''s minute means, for each EEG trend.';
comment on column eeg_hourly.hour is 'The hour at which the step ends: hour 1 covers the first sixty minutes.';
