-- Fine-Gray fits each event apart, so a patient's incidences could total more than 1. Their curves
-- stop growing when the total gets there; this counts how often.
create or replace view fine_gray_caps as
with totals as (
    select
        model, run_id, snapshot_id, repeat, landmark, horizon, patient_id,
        count(*) > 1 and sum(incidence) > 1 - 1e-9 as is_capped
    from incidences
    where model ^@ 'fine_gray/'
    group by all
)

select
    model,
    landmark,
    horizon,
    count(*) // count(distinct repeat) as at_risk,
    count_if(is_capped) / count(distinct repeat) as capped,
    avg(is_capped::integer) as capped_share,
    run_id,
    snapshot_id
from totals
group by all
order by model, landmark, horizon;

comment on view fine_gray_caps is 'How often the cap on the total of a patient''s out-of-fold Fine-Gray incidences applied.';
comment on column fine_gray_caps.capped is 'The number of patients whose total had reached 1 by the horizon, averaged over repeats.';
comment on column fine_gray_caps.capped_share is 'Their share of those at risk.';
