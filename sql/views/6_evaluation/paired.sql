-- Model a less model b, patient by patient, on their means over repeats.
create or replace macro paired_differences(a, b) as table
select
    metric,
    avg(first.score) as a_estimate,
    avg(second.score) as b_estimate,
    avg(first.score - second.score) as difference,
    difference - margin_of(first.score - second.score, class) as low,
    difference + margin_of(first.score - second.score, class) as high,
    count(*) as patients
from (from patient_scores(false) where model = a) as first
join (from patient_scores(false) where model = b) as second
    using (snapshot_id, patient_id, metric, class)
group by snapshot_id, metric
order by metric;

-- Both models face the same hidden outcomes, which bounds their difference far more tightly than
-- their own bounds do. A patient adds `base` to the difference, and `gain` too if they recovered.
create or replace macro paired_bounds(a, b) as table
with signed as (
    select *, 1 as sign from cohort_ranks where model = a
    union all
    select *, -1 from cohort_ranks where model = b
),

terms as (
    select
        snapshot_id,
        recovered,
        unnest(['auroc', 'brier']) as metric,
        unnest([0, 2 * avg(sign * probability * probability)]) as base,
        unnest([2 * avg(sign * centered_rank), -4 * avg(sign * probability)]) as gain
    from signed
    group by snapshot_id, patient_id, recovered
),

totals as (
    select
        snapshot_id,
        metric,
        count(*) as patients,
        count(*) filter (recovered = 1) as recoverers,
        sum(base + coalesce(recovered, 0) * gain) as known,
        [0] || coalesce(list(gain order by gain) filter (recovered is null), []) as rising,
        [0] || coalesce(list(gain order by gain desc) filter (recovered is null), []) as falling
    from terms
    group by all
),

steps as (
    select
        * exclude (rising, falling),
        generate_subscripts(rising, 1) - 1 as k,
        unnest(rising) as least_gain,
        unnest(falling) as most_gain,
        case metric
            when 'brier' then patients
            else nullif((recoverers + k) * (patients - recoverers - k), 0)
        end as denominator
    from totals
)

select
    metric,
    k as hidden_recoveries,
    (known + sum(least_gain) over so_far) / denominator as low,
    (known + sum(most_gain) over so_far) / denominator as high,
    snapshot_id
from steps
window so_far as (partition by snapshot_id, metric order by k)
order by metric, k;

create or replace macro paired_verdicts(a, b) as table
with decided as (
    select
        *,
        -- Rounded, so that the order of a sum cannot break a tie.
        case
            when round(low, 12) > 0 then case metric when 'auroc' then 'A' else 'B' end
            when round(high, 12) < 0 then case metric when 'auroc' then 'B' else 'A' end
            else 'neither'
        end as winner
    from paired_bounds(a, b)
),

spans as (
    select *, hidden_recoveries - row_number() over in_order as span
    from decided
    window in_order as (partition by snapshot_id, metric, winner order by hidden_recoveries)
)

select
    metric,
    min(hidden_recoveries) as least_recoveries,
    max(hidden_recoveries) as most_recoveries,
    winner
from spans
group by snapshot_id, metric, winner, span
order by metric, least_recoveries;

comment on macro table paired_differences is 'Two models'' pooled AUROC, Brier score and MAE, and a - b with a paired 95% interval.';
comment on macro table paired_bounds is 'The lowest and highest whole-cohort a - b, for each number of hidden recoveries.';
comment on macro table paired_verdicts is 'The spans of hidden recoveries in which A surely wins, B surely wins, or neither does.';
