-- What the experts said of the uncertain patients.
create or replace view rating_distribution as
with counted as (
    select
        snapshot_id,
        category,
        case when category is null then probability_bin(probability) end as bin,
        count(*) as ratings
    from uncertain_ratings
    where is_primary
    group by all
),

-- So that a category which nobody chose has its row.
categories as (
    select
        snapshot_id,
        category,
        lag(upper_end, 1, 0) over (partition by snapshot_id order by category) as lower_end,
        upper_end
    from mappings
    where is_primary and snapshot_id in (select snapshot_id from counted where category is not null)
)

select
    category,
    coalesce(bin.lower_end, lower_end) as lower_end,
    coalesce(bin.upper_end, upper_end) as upper_end,
    coalesce(ratings, 0) as ratings,
    coalesce(ratings, 0) / sum(ratings) over (partition by snapshot_id) as share,
    snapshot_id
from counted
full join categories using (snapshot_id, category)
order by 3;

comment on view rating_distribution is 'The ratings of uncertain patients, counted by category, or by bin when they are probabilities.';
comment on column rating_distribution.share is 'Their share of all ratings of uncertain patients.';
