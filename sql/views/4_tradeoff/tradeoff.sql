-- Each model's place on the trade-off between known outcomes and expert belief.
create or replace view tradeoff as
with repeats as (
    select
        run_id,
        avg(auroc) as auroc,
        stddev_samp(auroc) as auroc_sd,
        avg(brier) as brier,
        stddev_samp(brier) as brier_sd,
        avg(mae) as mae,
        stddev_samp(mae) as mae_sd,
        count(auroc) as auroc_folds,
        count(brier) as brier_folds,
        count(mae) as mae_folds
    from fold_metrics
    group by run_id, repeat
),

means as (
    select
        run_id,
        avg(columns('^(auroc|brier|mae)(_sd)?$')),
        sum(columns('_folds$'))::integer
    from repeats
    group by run_id
),

-- Rounded, so that the order of a parallel sum cannot decide between equal models.
points as (
    select *, round(brier, 12) as x, round(mae, 12) as y
    from means
    join runs using (run_id)
)

select
    model,
    family,
    auroc,
    auroc_sd,
    brier,
    brier_sd,
    mae,
    mae_sd,
    case when x is not null and y is not null then not exists (
        from points as other
        where other.snapshot_id = points.snapshot_id
            and other.x <= points.x
            and other.y <= points.y
            and (other.x < points.x or other.y < points.y)
    ) end as on_frontier,
    auroc_folds,
    brier_folds,
    mae_folds,
    run_id,
    snapshot_id
from points
order by position, model;

comment on view tradeoff is 'Each recovery model''s mean and SD over folds, computed in each repeat and then averaged.';
comment on column tradeoff.auroc_sd is 'The sample SD of AUROC over folds. It is no standard error.';
comment on column tradeoff.brier_sd is 'The sample SD of the Brier score over folds. It is no standard error.';
comment on column tradeoff.on_frontier is 'Whether no other model is as good on both Brier and MAE, and better on one.';
comment on column tradeoff.auroc_folds is 'The number of folds, over all repeats, in which AUROC is defined.';
comment on column tradeoff.brier_folds is 'The same for the Brier score.';
comment on column tradeoff.mae_folds is 'The same for MAE.';
