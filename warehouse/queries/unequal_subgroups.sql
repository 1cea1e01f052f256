-- Are outcomes hidden more often in some subgroups, and is the model worse there?
select variable, level, patients, uncertain_share, auroc, predicted, observed
from subgroup_metrics
where model = 'xgboost/observed_only';
