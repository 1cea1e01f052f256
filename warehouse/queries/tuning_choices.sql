-- Did the folds agree on the hyperparameters?
select split_part(model, '/', 1) as family, settings::varchar as settings, count(*) as folds
from tuning
where chosen and model like '%/observed_only'
group by all
order by family, folds desc;
