-- What is lost by censoring the limiting event, or the unfavorable one too, in training.
create or replace view ablations as
with siblings as (
    select
        run_id,
        snapshot_id,
        family,
        split_part(model, '/', 2) as variant,
        case variant when 'one_event' then 1 when 'two_events' then 2 else len(events) end
            as events_modeled
    from runs
    join snapshots using (snapshot_id)
    where kind = 'incidence' and variant in ('all', 'two_events', 'one_event')
    qualify bool_or(variant <> 'all') over (partition by snapshot_id, family)
)

select
    model,
    family,
    events_modeled,
    landmark,
    horizon,
    event,
    paper_c_index,
    c_index,
    auc,
    brier,
    predicted,
    observed,
    classifier_metrics.auroc as classifier_auroc,
    run_id,
    snapshot_id
from landmark_metrics
join siblings using (run_id, snapshot_id)
left join classifier_metrics using (model, run_id, snapshot_id, landmark, horizon)
order by family, landmark, horizon, event, events_modeled desc;

comment on view ablations is 'Each family that has ablations, with all events, two and one. All are scored against what happened.';
comment on column ablations.events_modeled is 'How many events the model was trained on. The others were censored.';
comment on column ablations.paper_c_index is 'As in landmark_metrics.';
comment on column ablations.c_index is 'As in landmark_metrics.';
comment on column ablations.auc is 'As in landmark_metrics.';
comment on column ablations.brier is 'As in landmark_metrics.';
comment on column ablations.predicted is 'The mean predicted incidence, which censoring a competing event inflates.';
comment on column ablations.observed is 'The Aalen-Johansen incidence.';
comment on column ablations.classifier_auroc is 'The derived classifier''s pooled AUROC, the same for each event. NULL with one event.';
