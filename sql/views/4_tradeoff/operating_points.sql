-- What each point of the frontier model costs on certain patients, and buys on uncertain ones.
create or replace view operating_points as
with points as (
    select tradeoff.*, (runs.parameters ->> 'mu')::double as mu
    from tradeoff
    join runs using (run_id)
    where tradeoff.family = 'frontier' and mae is not null
)

select
    model,
    mu,
    auroc,
    brier,
    mae,
    brier - first(brier) over from_start as brier_loss,
    first(auroc) over from_start - auroc as auroc_loss,
    run_id,
    snapshot_id
from points
window from_start as (partition by snapshot_id order by mu)
order by mu;

create or replace macro operating_point(accepted_brier_loss) as table
from operating_points
where brier_loss <= accepted_brier_loss
qualify row_number() over (partition by snapshot_id order by mae, mu) = 1;

comment on view operating_points is 'The frontier model''s points, each against the one with the lowest mu.';
comment on column operating_points.mu is 'How much certain-case Brier score one unit of uncertain-case MAE is worth.';
comment on column operating_points.brier_loss is 'How much higher the Brier score is than at the lowest mu.';
comment on column operating_points.auroc_loss is 'How much lower AUROC is than at the lowest mu.';
comment on macro table operating_point is 'The point closest to the experts within an accepted Brier loss. Choosing on these folds is optimistic.';
