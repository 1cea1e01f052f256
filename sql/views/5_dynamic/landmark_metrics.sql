-- Each model is scored against what happened, so an event that an ablation censored in training
-- still competes here. The infinite horizon is not scored: it differs from fold to fold.
create or replace view landmark_metrics as
select
    model,
    landmark,
    horizon,
    event,
    max(at_risk) as at_risk,
    avg(c_index) as c_index,
    avg(auc) as auc,
    avg(brier) as brier,
    avg(paper_c_index) as paper_c_index,
    max(cases) as cases,
    avg(predicted) as predicted,
    avg(observed) as observed,
    run_id,
    snapshot_id
from landmark_scores(false)
group by all
order by model, landmark, horizon, event;

comment on view landmark_metrics is 'Scores of the out-of-fold incidences, pooled over folds in each repeat and then averaged.';
comment on column landmark_metrics.cases is 'The number of them who were seen to have this event by the horizon.';
comment on column landmark_metrics.c_index is 'Censoring-weighted concordance up to the horizon (Wolbers; pec::cindex), ties counting half.';
comment on column landmark_metrics.auc is 'Censoring-weighted AUC of the cases against all who had not had this event by the horizon.';
comment on column landmark_metrics.brier is 'Censoring-weighted mean squared error of the incidence.';
comment on column landmark_metrics.paper_c_index is 'The paper''s unweighted c-index: a case against each patient who outlasts them, ties counting half.';
comment on column landmark_metrics.predicted is 'The mean predicted incidence.';
comment on column landmark_metrics.observed is 'The Aalen-Johansen incidence. It and the weighted scores are NULL when censoring leaves nobody past the horizon.';
