-- Each predicted incidence beside what then happened to the patient.
create or replace view landmark_cases as
select
    incidences.* exclude (run_id, snapshot_id),
    patients.event as first_event,
    patients.event_time - incidences.landmark as remaining_time,
    incidences.run_id,
    incidences.snapshot_id
from incidences
join patients using (snapshot_id, patient_id);

comment on view landmark_cases is 'Each row of incidences, with what happened to the patient.';
comment on column landmark_cases.first_event is 'The event that in fact came first, or censored.';
comment on column landmark_cases.remaining_time is 'The time from the landmark to that event; always positive.';
