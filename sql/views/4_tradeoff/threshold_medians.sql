-- How far above the threshold a model puts the typical patient of each expert group.
create or replace view threshold_medians as
with repeats as (
    select
        model,
        run_id,
        snapshot_id,
        expert_group,
        median(probability) as median_probability,
        count(*) as patients
    from predictions
    join expert_groups using (snapshot_id, patient_id)
    group by model, run_id, snapshot_id, expert_group, repeat
)

select
    model,
    expert_group,
    avg(median_probability - snapshots.threshold) as median_distance,
    max(patients) as patients,
    run_id,
    snapshot_id
from repeats
join snapshots using (snapshot_id)
group by model, run_id, snapshot_id, expert_group;

comment on view threshold_medians is 'The median prediction of each expert group, relative to the threshold.';
comment on column threshold_medians.median_distance is 'The median of probability minus threshold; positive is above it.';
