-- The ridge penalty that each Fine-Gray regression ended with, and what it was fitted to.
create or replace view fine_gray_penalties as
select
    model,
    repeat,
    fold,
    unnest(
        from_json(
            details -> 'penalties',
            '[{"landmark": "double", "event": "varchar", "penalty": "double",
               "converged": "boolean", "at_risk": "integer", "cases": "integer"}]'
        ),
        recursive := true
    ),
    run_id,
    snapshot_id
from fits
where model ^@ 'fine_gray/';

comment on view fine_gray_penalties is 'One row for each Fine-Gray regression: a fold, a landmark and an event.';
comment on column fine_gray_penalties.penalty is 'The ridge penalty on standardized columns, chosen in the training fold.';
comment on column fine_gray_penalties.converged is 'False when a coefficient was heading for infinity, as that of a level without cases does unpenalized.';
comment on column fine_gray_penalties.at_risk is 'The number of training patients at risk at the landmark.';
comment on column fine_gray_penalties.cases is 'The number of them who had the event. With none, its incidence is predicted as 0.';
