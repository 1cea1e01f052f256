-- Where a model does worse than something that needs no machine learning.
create or replace view control_losses as
with points as (
    select model, family, run_id, snapshot_id, round(brier, 12) as brier, round(mae, 12) as mae
    from tradeoff
)

select
    models.model,
    controls.model as control,
    case controls.model
        when 'control/constant_brier' then 'brier'
        when 'control/constant_mae' then 'mae'
        else case when models.mae is null then 'brier' else 'both' end
    end as metric,
    models.run_id,
    snapshot_id
from (from points where family <> 'control') as models
join (from points where family = 'control') as controls using (snapshot_id)
where case metric
    when 'brier' then controls.brier < models.brier
    when 'mae' then controls.mae < models.mae
    else controls.brier < models.brier and controls.mae < models.mae
end;

comment on view control_losses is 'Each model that a control beats: a constant on the metric that it is made for, a logistic regression on every metric of the trade-off.';
comment on column control_losses.control is 'The control that wins.';
comment on column control_losses.metric is 'brier, mae, or both.';
