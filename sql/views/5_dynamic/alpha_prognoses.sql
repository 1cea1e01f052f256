-- The paper's equation 8: share the limiting event's incidence between the other two.
create or replace view alpha_prognoses as
select
    model,
    repeat,
    fold,
    patient_id,
    landmark,
    horizon,
    alpha,
    favorable + alpha * limiting as favorable_chance,
    unfavorable + (1 - alpha) * limiting as unfavorable_chance,
    run_id,
    snapshot_id
from role_incidences, (select range / 4 as alpha from range(5))
where limiting is not null;

comment on view alpha_prognoses is 'Equation 8 for five values of alpha, for each model of all three events, at every step up to the last landmark.';
comment on column alpha_prognoses.alpha is 'The assumed share of limited patients who would otherwise have had the favorable event.';
comment on column alpha_prognoses.favorable_chance is 'F1 + alpha * F3.';
comment on column alpha_prognoses.unfavorable_chance is 'F2 + (1 - alpha) * F3.';
