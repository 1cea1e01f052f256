-- How far the experts agree with each other, on uncertain patients with two ratings or more.
create or replace view paneled_ratings as
select
    patient_id,
    rater_id,
    category,
    probability,
    is_low,
    (sum(probability) over panel - probability) / (count(*) over panel - 1) as rest_of_panel,
    snapshot_id
from uncertain_ratings
where is_primary
window panel as (partition by snapshot_id, patient_id)
qualify count(*) over panel > 1;

-- Krippendorff's ordinal distance is the squared difference of mid-ranks, so alpha compares the
-- variance of the mid-ranks within panels with their variance over all ratings.
create or replace view rater_agreement as
with ranked as (
    select *, (rank() over by_rating + count(*) over by_rating) / 2 as midrank
    from paneled_ratings
    window by_rating as (partition by snapshot_id order by category, probability)
),

panels as (
    select
        snapshot_id,
        count(*) as size,
        count_if(is_low)::integer as low,
        var_samp(midrank) as variance,
        mae_of(probability, rest_of_panel) as mae
    from ranked
    group by snapshot_id, patient_id
),

overall as (
    select snapshot_id, var_samp(midrank) as overall_variance
    from ranked
    group by snapshot_id
)

select
    count(*) as patients,
    sum(size)::bigint as ratings,
    1 - sum(size * variance) / nullif(sum(size) * overall_variance, 0) as alpha,
    1 - sum(2 * low * (size - low)) / sum(size * (size - 1)) as threshold_agreement,
    avg((low in (0, size))::integer) as unanimous,
    avg(mae) as one_expert_mae,
    snapshot_id
from panels
join overall using (snapshot_id)
group by snapshot_id, overall_variance;

create or replace view rater_leanings as
select
    rater_id,
    count(*) as ratings,
    avg(probability - rest_of_panel) as leaning,
    mae_of(probability, rest_of_panel) as mae,
    snapshot_id
from paneled_ratings
where rater_id is not null
group by snapshot_id, rater_id
order by leaning, rater_id;

comment on view paneled_ratings is 'The ratings of uncertain patients who have at least two.';
comment on column paneled_ratings.probability is 'The rating as a probability of recovery.';
comment on column paneled_ratings.rest_of_panel is 'The mean of the patient''s other ratings.';
comment on view rater_agreement is 'Agreement among the experts, on uncertain patients with at least two ratings.';
comment on column rater_agreement.alpha is 'Krippendorff''s alpha for ordinal data: 1 is perfect agreement, and 0 is chance.';
comment on column rater_agreement.threshold_agreement is 'The share of pairs of co-raters who are on the same side of the threshold.';
comment on column rater_agreement.unanimous is 'The share of patients whose whole panel is on one side.';
comment on column rater_agreement.one_expert_mae is 'One expert''s mean distance from the rest of the panel: a yardstick for a model''s MAE.';
comment on view rater_leanings is 'Each named rater against their co-raters.';
comment on column rater_leanings.leaning is 'The mean of the rater''s probability less the rest of the panel''s. Positive is more hopeful.';
comment on column rater_leanings.mae is 'The rater''s mean distance from the rest of the panel.';
