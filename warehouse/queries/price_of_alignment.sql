-- What does learning from the experts cost on known outcomes, patient by patient?
from paired_differences('xgboost/experts_average', 'xgboost/observed_only');
