-- Whom did every expert give up on, while like patients with a known outcome mostly recovered?
select patient_id, reference, avg(probability) as probability
from scored_predictions
join expert_groups using (patient_id)
where expert_group = 'A' and model = 'xgboost/observed_only'
group by all
having avg(probability) > 0.5
order by probability desc;
