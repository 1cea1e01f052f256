-- Each fold fits its own regression for every landmark and event.
create or replace view fine_gray_fold_coefficients as
select
    model,
    repeat,
    fold,
    unnest(
        from_json(
            details -> 'coefficients',
            '[{"landmark": "double", "event": "varchar", "term": "varchar", "coefficient": "double"}]'
        ),
        recursive := true
    ),
    run_id,
    snapshot_id
from fits
where model ^@ 'fine_gray/';

create or replace view fine_gray_coefficients as
with repeats as (
    select
        model, run_id, snapshot_id, repeat, landmark, event, term,
        avg(coefficient) as coefficient,
        stddev_samp(coefficient) as coefficient_sd,
        count(*) as folds
    from fine_gray_fold_coefficients
    group by all
)

select
    model,
    landmark,
    event,
    term,
    avg(coefficient) as coefficient,
    avg(coefficient_sd) as coefficient_sd,
    sum(folds)::integer as folds,
    run_id,
    snapshot_id
from repeats
group by all
order by model, landmark, event, term;

comment on view fine_gray_fold_coefficients is 'The coefficients of each fold''s Fine-Gray regressions, at every step up to the last landmark.';
comment on column fine_gray_fold_coefficients.term is 'An encoded admission column, a summary''s latest value, or the time since it was observed.';
comment on column fine_gray_fold_coefficients.coefficient is 'The log subdistribution hazard ratio for one unit of the term, shrunk by the penalty.';
comment on view fine_gray_coefficients is 'Those coefficients, averaged over folds. They describe a prediction, not an effect.';
comment on column fine_gray_coefficients.term is 'An encoded admission column, a summary''s latest value, or the time since it was observed.';
comment on column fine_gray_coefficients.coefficient is 'The mean log subdistribution hazard ratio for one unit of the term, shrunk by the penalty.';
comment on column fine_gray_coefficients.coefficient_sd is 'Its sample SD over folds, whose training sets overlap. It is no standard error.';
comment on column fine_gray_coefficients.folds is 'The number of folds, over all repeats, in which the term was fitted.';
