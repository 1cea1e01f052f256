-- On which uncertain patients do equally accurate models disagree most?
select patient_id, expert_group, avg(lowest) as lowest, avg(highest) as highest
from multiplicity
join expert_groups using (patient_id)
group by all
order by avg(probability_range) desc
limit 20;
