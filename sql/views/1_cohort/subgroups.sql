-- The subgroups that each patient of the recovery cohort is in. A numeric feature with more than
-- ten values is cut at its quartiles, ties staying together.
create or replace view subgroups as
with chosen as (
    select
        snapshot_id,
        patient_id,
        variable,
        numbers[list_position(number_names, variable)] as number,
        levels[list_position(level_names, variable)] as level
    from (select snapshot_id, cohort_version as version, unnest(subgroups) as variable from snapshots)
    join stored.cohorts using (version)
    join stored.patients using (version)
    semi join (from patients where in_recovery_cohort) using (snapshot_id, patient_id)
),

members as (
    select
        *,
        count(distinct number) over (partition by snapshot_id, variable) > 10 as is_continuous,
        1 + 4 * (rank() over by_number - 1)
            // nullif(count(number) over (partition by snapshot_id, variable), 0) as quartile
    from chosen
    window by_number as (partition by snapshot_id, variable order by number)
)

select
    patient_id,
    variable,
    case
        when number is null then level
        when is_continuous then
            printf('Q%d: %g to %g', quartile, min(number) over alike, max(number) over alike)
        else printf('%g', number)
    end as level,
    snapshot_id
from members
window alike as (partition by snapshot_id, variable, quartile);

-- Lets one definition of a metric serve the whole cohort and its subgroups.
create or replace macro strata(by_subgroup) as table
select snapshot_id, patient_id, variable, level
from subgroups
where by_subgroup
union all
select snapshot_id, patient_id, '', null
from patients
where in_recovery_cohort and not by_subgroup;

comment on view subgroups is 'Each patient of the recovery cohort, once for each column in cohort.subgroups.';
comment on column subgroups.level is 'The subgroup: a level, a number or a quartile. NULL when the value is missing.';
comment on macro table strata is 'The view subgroups, or else the whole recovery cohort as one stratum.';
