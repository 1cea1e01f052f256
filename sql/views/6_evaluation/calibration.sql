-- Whether the probabilities can be taken at their word, on certain patients.
create or replace view calibration_curves as
with binned as (
    select *, probability_bin(probability) as bin
    from scored_predictions
    where recovered is not null
),

repeats as (
    select run_id, max(repeat) as repeats
    from stored.calibrations
    group by run_id
)

select
    model,
    bin.lower_end as lower_end,
    bin.upper_end as upper_end,
    count(*) / repeats as patients,
    avg(probability) as predicted,
    avg(recovered) as observed,
    run_id,
    snapshot_id
from binned
join repeats using (run_id)
group by model, run_id, snapshot_id, repeats, bin
order by model, upper_end;

create or replace view calibration as
with repeats as (
    select
        model,
        run_id,
        snapshot_id,
        repeat,
        sum(recovered) / nullif(sum(probability), 0) as observed_expected,
        1 - brier_of(probability, recovered) / nullif(avg(recovered) * (1 - avg(recovered)), 0)
            as scaled_brier
    from scored_predictions
    where recovered is not null
    group by all
)

select
    model,
    avg(intercept) as intercept,
    avg(slope) as slope,
    avg(observed_expected) as observed_expected,
    avg(scaled_brier) as scaled_brier,
    run_id,
    snapshot_id
from repeats
left join stored.calibrations using (run_id, repeat)
group by all;

comment on view calibration_curves is 'Predicted against observed recovery of the certain patients, in bins; pooled over folds and repeats.';
comment on column calibration_curves.patients is 'The number of patients in the bin, averaged over repeats.';
comment on view calibration is 'Summary measures of calibration on certain patients, pooled over folds in each repeat and then averaged.';
comment on column calibration.intercept is 'Calibration in the large: the logistic intercept with the slope held at 1. Above 0 is too pessimistic.';
comment on column calibration.slope is 'The logistic slope of the outcome on the predicted log odds. NULL for a constant, or under separation.';
comment on column calibration.observed_expected is 'Observed recoveries over predicted ones.';
comment on column calibration.scaled_brier is '1 - Brier / the Brier score of the observed recovery rate. Below 0 loses to that constant.';
