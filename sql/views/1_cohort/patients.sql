-- One row for each patient who passed the exclusions.
create or replace view patients as
select
    patients.patient_id,
    patients.outcome,
    patients.event,
    patients.event_time,
    case patients.outcome when 'favorable' then 1 when 'unfavorable' then 0 end as recovered,
    patients.outcome is not null and (
        snapshots.cohort_landmark is null
        or coalesce(patients.event_time > snapshots.cohort_landmark, false)
    ) as in_recovery_cohort,
    snapshots.snapshot_id
from snapshots
join stored.patients on patients.version = snapshots.cohort_version;

comment on view patients is 'One row for each patient who passed the exclusions.';
comment on column patients.event is 'The first event, or censored. NULL for a patient with no event time.';
comment on column patients.event_time is 'When that was, in the study''s time unit.';
comment on column patients.in_recovery_cohort is 'Whether recovery models cover the patient: has an outcome, and is still at risk at cohort.landmark.';
