-- Which models keep the false-positive rate's whole interval under 10%, and what do they still find?
select model, fpr, fpr_high, sensitivity, flagged_uncertain
from flag_rates
where fpr_high < 0.1
order by sensitivity desc, model;
