-- Every fold is weighted by the whole cohort's censoring curve, which is steadier than its own.
create or replace view landmark_fold_metrics as
select * exclude (observed)
from landmark_scores(true);

create or replace view landmark_fold_means as
with repeats as (
    select
        model, run_id, snapshot_id, landmark, horizon, event, repeat,
        avg(columns('^(c_index|auc|brier|paper_c_index)$')),
        stddev_samp(columns('^(c_index|auc|brier|paper_c_index)$')) as '\1_sd',
        count(columns('^(c_index|auc|brier|paper_c_index)$')) as '\1_folds'
    from landmark_fold_metrics
    group by all
)

select
    model,
    landmark,
    horizon,
    event,
    avg(columns('^(c_index|auc|brier|paper_c_index)(_sd)?$')),
    sum(columns('_folds$'))::integer,
    run_id,
    snapshot_id
from repeats
group by all
order by model, landmark, horizon, event;

comment on view landmark_fold_metrics is 'The scores of landmark_metrics, within each fold.';
comment on column landmark_fold_metrics.cases is 'The number of them who were seen to have this event by the horizon.';
comment on column landmark_fold_metrics.c_index is 'Censoring-weighted concordance up to the horizon (Wolbers; pec::cindex), ties counting half.';
comment on column landmark_fold_metrics.auc is 'Censoring-weighted AUC of the cases against all who had not had this event by the horizon.';
comment on column landmark_fold_metrics.brier is 'Censoring-weighted mean squared error of the incidence.';
comment on column landmark_fold_metrics.paper_c_index is 'The paper''s unweighted c-index: a case against each patient who outlasts them, ties counting half.';
comment on column landmark_fold_metrics.predicted is 'The mean predicted incidence.';
comment on view landmark_fold_means is 'The mean and SD of those scores over folds, as in the paper''s tables; computed in each repeat and then averaged.';
comment on column landmark_fold_means.c_index is 'The mean of c_index over folds.';
comment on column landmark_fold_means.auc is 'The mean of auc over folds.';
comment on column landmark_fold_means.brier is 'The mean of brier over folds.';
comment on column landmark_fold_means.paper_c_index is 'The mean of paper_c_index over folds.';
comment on column landmark_fold_means.c_index_sd is 'The sample SD of c_index over folds. It is no standard error.';
comment on column landmark_fold_means.auc_sd is 'The sample SD of auc over folds. It is no standard error.';
comment on column landmark_fold_means.brier_sd is 'The sample SD of brier over folds. It is no standard error.';
comment on column landmark_fold_means.paper_c_index_sd is 'The sample SD of paper_c_index over folds. It is no standard error.';
comment on column landmark_fold_means.c_index_folds is 'The number of folds, over all repeats, in which c_index is defined.';
comment on column landmark_fold_means.auc_folds is 'The number of folds, over all repeats, in which auc is defined.';
comment on column landmark_fold_means.brier_folds is 'The number of folds, over all repeats, in which brier is defined.';
comment on column landmark_fold_means.paper_c_index_folds is 'The number of folds, over all repeats, in which paper_c_index is defined.';
