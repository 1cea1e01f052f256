-- How few hidden recoveries among the flagged would break a limit on the false-positive rate.
-- Limits are counted in thousandths, so that no rounding decides at an exact multiple.
create or replace view tipping_points as
with needed as (
    select
        *,
        case
            when 1000 * flagged_recoverers > thousandths * recoverers then 0
            else (thousandths * recoverers - 1000 * flagged_recoverers) // (1000 - thousandths) + 1
        end as recoveries
    from flag_counts(false), (values (1), (10), (50)) as limits (thousandths)
)

select
    model,
    repeat,
    thousandths / 1000 as fpr_limit,
    flagged_uncertain,
    case when recoveries <= flagged_uncertain then recoveries end as tipping_point,
    expected_among_flagged,
    run_id,
    snapshot_id
from needed
left join if_experts_calibrated using (model, run_id, snapshot_id, repeat)
order by model, repeat, fpr_limit;

comment on view tipping_points is 'The fewest hidden recoveries among flagged uncertain patients that push the false-positive rate above 0.1%, 1% and 5%.';
comment on column tipping_points.fpr_limit is 'The highest acceptable false-positive rate.';
comment on column tipping_points.flagged_uncertain is 'The number of flagged uncertain patients.';
comment on column tipping_points.tipping_point is '0 when the limit is broken already; NULL when not even all of them would break it.';
