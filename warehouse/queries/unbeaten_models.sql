-- Which models does no other beat on both Brier score and MAE?
select model, auroc, brier, mae
from tradeoff
where on_frontier
order by brier;
