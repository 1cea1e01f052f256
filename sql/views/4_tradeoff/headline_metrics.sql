-- The three headline metrics, as aggregates for any grouping of scored_predictions.

-- Mann-Whitney. `midrank` ranks the group's rows that have a label, ties sharing their mean rank:
-- (rank() over w + count(*) over w) / 2, for a window w ordered by the score.
create or replace macro auroc_of(midrank, label) as
    (sum(midrank * label) - sum(label) * (sum(label) + 1) / 2)
    / nullif(sum(label) * sum(1 - label), 0);

create or replace macro brier_of(probability, label) as
    avg((probability - label) * (probability - label));

create or replace macro mae_of(probability, reference) as avg(abs(probability - reference));

comment on macro auroc_of is 'Aggregate: AUROC from mid-ranks and 0/1 labels.';
comment on macro brier_of is 'Aggregate: the Brier score of probabilities against 0/1 labels.';
comment on macro mae_of is 'Aggregate: mean absolute distance from an expert reference.';
