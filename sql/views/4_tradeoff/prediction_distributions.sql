-- Where each model puts the patients of each outcome and expert group, over all repeats.
create or replace view prediction_distributions as
with counted as (
    select
        model, run_id, snapshot_id, stratum,
        greatest(ceil(probability * 20), 1) as bin,
        count(*) as predictions
    from predictions
    join patient_strata using (snapshot_id, patient_id)
    group by all
)

select
    model,
    stratum,
    (bin - 1) / 20 as lower_end,
    bin / 20 as upper_end,
    predictions / sum(predictions) over (partition by model, run_id, stratum) as share,
    run_id,
    snapshot_id
from counted
order by model, stratum, bin;

create or replace view prediction_centers as
with repeats as (
    select
        model, run_id, snapshot_id, stratum, repeat,
        count(*) as patients,
        avg(probability) as mean,
        median(probability) as median
    from predictions
    join patient_strata using (snapshot_id, patient_id)
    group by all
)

select model, stratum, patients, avg(mean) as mean, avg(median) as median, run_id, snapshot_id
from repeats
group by all
order by model, stratum;

comment on view prediction_distributions is 'A histogram of each model''s predictions, for each outcome and expert group.';
comment on column prediction_distributions.share is 'The share of the stratum''s predictions that fall in the bin.';
comment on view prediction_centers is 'The mean and median prediction of each outcome and expert group.';
comment on column prediction_centers.mean is 'The mean probability.';
comment on column prediction_centers.median is 'The median probability, computed in each repeat and then averaged.';
