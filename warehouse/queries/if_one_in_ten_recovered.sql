-- If a tenth of the uncertain patients would have recovered, how bad could each model be?
select model, avg(auroc_low) as worst_auroc, avg(brier_high) as worst_brier, avg(fpr_high) as worst_fpr
from cohort_bounds
where hidden_recoveries = uncertain // 10
group by model
order by worst_brier;
