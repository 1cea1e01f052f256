-- A false positive predicts the unfavorable event for a patient who went on to the favorable one.
create or replace view classifier_roc as
with cases as (from classifier_scores)

from roc_of(cases);

comment on view classifier_roc is 'The derived classifier''s ROC curve at 62 rates from 0.001 to 1; pooled over folds in each repeat and then averaged.';
comment on column classifier_roc.fpr is 'The largest allowed share of the favorable patients who are predicted unfavorable.';
