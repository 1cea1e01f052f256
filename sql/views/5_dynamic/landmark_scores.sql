-- The scores of each repeat, pooled or `by_fold`, as riskRegression and pec define them.
--
-- Each score of discrimination asks how often a case has a higher incidence than a rival:
--   AUC          a rival is event-free at the horizon, or has had a competing event by then;
--   paper's c    a rival outlasts the case;
--   weighted c   a rival outlasts the case, or had a competing event no later than the case's.
--
-- Joining all pairs would take minutes. So the cases are numbered in order of time, and a patient
-- who outlasts k of them meets them in the blocks that the binary digits of k give (a Fenwick
-- tree). Running sums score the blocks of 32 and more, and the few cases left over are met singly.
create or replace macro landmark_scores(by_fold) as table
with timelines as (
    select
        *,
        dense_rank() over (order by snapshot_id, landmark, horizon, event)::integer as question,
        count_if(status = 'case') over (by_time rows unbounded preceding)::integer - 1 as place,
        coalesce(count_if(status = 'case') over earlier, 0)::integer as outlasts,
        count_if(status = 'case') over whole::integer as all_cases
    from landmark_statuses
    window
        whole as (partition by snapshot_id, landmark, horizon, event),
        -- A patient who is censored at the time of a case was still event-free then.
        -- The partition is spelled out: DuckDB 1.4 loses one that is inherited at two removes.
        by_time as (
            partition by snapshot_id, landmark, horizon, event
            order by remaining_time, status = 'censored'
        ),
        earlier as (by_time groups between unbounded preceding and 1 preceding)
),

questions as (
    select
        question, snapshot_id, landmark, horizon, event,
        coalesce(max(weight) filter (status = 'event-free'), 0) as event_free_weight
    from timelines
    group by all
),

-- `model` stays in every key, so that a filter on it spares the work on other models.
scored as (
    select
        model,
        run_id,
        repeat,
        case when by_fold then fold else 0 end as fold,
        question,
        incidence,
        weight,
        weight / followed_past as pair_weight,
        status = 'case' as is_case,
        status = 'event-free' as is_event_free,
        case when status = 'competing' then weight else 0 end as competing_weight,
        place,
        outlasts,
        all_cases
    from incidences
    join timelines using (snapshot_id, landmark, horizon, event, patient_id)
),

-- Digit 0 is one block in which all cases meet the event-free and everyone with a competing event.
-- Those whose competing event came after the case's are taken out again where they outlast it.
entrants as (
    select
        *,
        0 as digit,
        0 as block,
        is_case as as_case,
        is_event_free::double as outlasting,
        competing_weight as competing
    from scored
    union all
    select scored.*, digit, outlasts >> (digit + 1), false, 1, -competing_weight
    from scored, (select range::integer as digit from range(5, 24))
    where not is_event_free and (outlasts >> digit) & 1 = 1
    union all
    select scored.*, digit, place >> (digit + 1), true, 0, 0
    from scored, (select range::integer as digit from range(5, 24))
    where is_case and (place >> digit) & 1 = 0 and all_cases >> digit > 0
),

meetings as (
    select
        model, run_id, repeat, fold, question, digit, weight, pair_weight,
        sum(outlasting) over whole as outlasting_met,
        sum(outlasting) over up_to - sum(outlasting) over tied / 2 as outlasting_beaten,
        sum(competing) over whole as competing_met,
        sum(competing) over up_to - sum(competing) over tied / 2 as competing_beaten
    from entrants
    window
        up_to as (
            partition by model, run_id, repeat, fold, question, digit, block order by incidence
        ),
        tied as (up_to range between current row and current row),
        whole as (up_to rows between unbounded preceding and unbounded following)
    qualify as_case
    union all
    select
        model, run_id, repeat, fold, question, 1 as digit, cases.weight, cases.pair_weight,
        1 as met,
        (1 + sign(cases.incidence - rivals.incidence)) / 2 as beaten,
        -rivals.competing_weight,
        -rivals.competing_weight * beaten
    from (select *, place >> 5 as block from scored where is_case) as cases
    join (select *, outlasts >> 5 as block from scored where not is_event_free) as rivals
        using (model, run_id, repeat, fold, question, block)
    where cases.place < rivals.outlasts
),

discrimination as (
    select
        model, run_id, repeat, fold, question,
        sum(outlasting_beaten) / nullif(sum(outlasting_met), 0) as paper_c_index,
        sum(pair_weight * outlasting_beaten + weight * competing_beaten)
            / nullif(sum(pair_weight * outlasting_met + weight * competing_met), 0) as c_index,
        sum(weight * (event_free_weight * outlasting_beaten + competing_beaten)) filter (digit = 0)
            / nullif(
                sum(weight * (event_free_weight * outlasting_met + competing_met)) filter (digit = 0),
                0
            ) as auc
    from meetings
    join questions using (question)
    group by all
),

accuracy as (
    select
        model, run_id, repeat, fold, question,
        count(*) as at_risk,
        count_if(is_case)::bigint as cases,
        avg(weight * (is_case::integer - incidence) ^ 2) as brier,
        avg(incidence) as predicted,
        avg(weight * is_case::integer) as observed
    from scored
    group by all
)

select
    model,
    repeat,
    fold,
    landmark,
    horizon,
    event,
    at_risk,
    cases,
    -- Rounded, so that adding and taking out weights cannot leave a share just outside 0 to 1.
    round(c_index, 13) as c_index,
    round(auc, 13) as auc,
    brier,
    paper_c_index,
    predicted,
    observed,
    run_id,
    snapshot_id
from accuracy
left join discrimination using (model, run_id, repeat, fold, question)
join questions using (question);

comment on macro table landmark_scores is 'The scores behind landmark_metrics and landmark_fold_metrics.';
