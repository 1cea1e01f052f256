-- Which patients recovered although a model gave them next to no chance?
select patient_id, count(distinct model) as models, min(probability) as lowest,
    arg_min(model, probability) as most_wrong
from scored_predictions
where recovered = 1 and probability <= (select threshold from snapshots)
group by patient_id
order by models desc, lowest;
