-- How the file's patients became the cohort: the numbers of a flow diagram.
create or replace view cohort_flow as
with included as (
    select
        snapshot_id,
        count(*) as patients,
        count(*) filter (outcome is not null and not in_recovery_cohort) as not_at_risk
    from patients
    group by snapshot_id
),

exclusions as (
    select snapshot_id, unnest(exclusions, recursive := true)
    from snapshots
),

stages as (
    select snapshot_id, 1 as rank, 0 as step, 'screened' as stage, 'In the file' as label,
        sum(patients) as patients
    from (
        select snapshot_id, patients from included
        union all
        select snapshot_id, patients from exclusions
    )
    group by snapshot_id
    union all
    select snapshot_id, 2, step, 'excluded', reason, patients
    from exclusions
    union all
    select snapshot_id, 3, 0, 'included', 'In the cohort', patients
    from included
    union all
    select snapshot_id, 4, 0, 'not_at_risk', 'Not known to be at risk at the landmark', not_at_risk
    from included
    where not_at_risk > 0
    union all
    select snapshot_id, 5, 0, 'outcome', outcome, count(*)
    from patients
    where in_recovery_cohort
    group by all
    union all
    select snapshot_id, 6, 0, 'event', coalesce(event, 'no event time'), count(*)
    from patients
    where snapshot_id in (select snapshot_id from patients where event is not null)
    group by all
)

select
    row_number() over (partition by snapshot_id order by rank, step, label = 'uncertain', label)
        as position,
    stage,
    label,
    patients::bigint as patients,
    snapshot_id
from stages;

comment on view cohort_flow is 'The numbers of the cohort''s flow diagram.';
comment on column cohort_flow.position is 'The order of the rows.';
comment on column cohort_flow.stage is 'screened, excluded, included, not_at_risk, outcome or event. The last two each split the cohort.';
comment on column cohort_flow.label is 'The reason for an exclusion, the outcome, or the event.';
