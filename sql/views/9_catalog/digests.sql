-- The short tables that `fit` ends on.

-- Each family's two ends of the trade-off. Neither is a best model.
create or replace view recovery_digest as
select model, auroc, brier, mae
from tradeoff
join (select run_id, position from runs) using (run_id)
qualify row_number() over (partition by snapshot_id, family order by brier, position) = 1
    or row_number() over (partition by snapshot_id, family order by mae, brier, position) = 1
order by position;

create or replace view incidence_digest as
select model, avg(c_index) as mean_c_index, avg(brier) as mean_brier
from landmark_fold_means
join complete_models using (model, run_id)
group by model, run_id, position
order by position;

comment on view recovery_digest is 'The recovery models with the lowest Brier score and the lowest MAE of each family.';
comment on view incidence_digest is 'The incidence models of all events, averaged over landmarks, horizons and events.';
comment on column incidence_digest.mean_c_index is 'The mean of landmark_fold_means.c_index.';
comment on column incidence_digest.mean_brier is 'The mean of landmark_fold_means.brier.';
