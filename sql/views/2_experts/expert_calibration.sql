-- The only check of the experts that data allows: their ratings of patients whose outcome was seen.
-- Those are a selected group, so it need not hold for the uncertain patients.
create or replace view rated_outcomes as
select patient_id, avg(probability) as reference, recovered, snapshot_id
from ratings
join patients using (snapshot_id, patient_id)
where recovered is not null and in_recovery_cohort
group by snapshot_id, patient_id, recovered;

create or replace view expert_calibration as
select
    bin.lower_end as lower_end,
    bin.upper_end as upper_end,
    count(*) as patients,
    avg(reference) as predicted,
    avg(recovered) as observed,
    snapshot_id
from (select *, probability_bin(reference) as bin from rated_outcomes)
group by snapshot_id, bin
order by upper_end;

create or replace view expert_accuracy as
with ranked as (
    select *, (rank() over by_score + count(*) over by_score) / 2 as midrank
    from rated_outcomes
    window by_score as (partition by snapshot_id order by round(reference, 12))
)

select
    count(*) as patients,
    auroc_of(midrank, recovered) as auroc,
    brier_of(reference, recovered) as brier,
    avg(reference) as predicted,
    avg(recovered) as observed,
    snapshot_id
from ranked
group by snapshot_id;

comment on view rated_outcomes is 'The certain patients whom experts rated. No model trains on these ratings.';
comment on view expert_calibration is 'The experts'' mean rating against the outcome, in bins, on the certain patients whom they rated.';
comment on view expert_accuracy is 'The experts'' mean rating, scored like a model on the certain patients whom they rated.';
