-- The paper's equations 6 and 7, each beside the band that must be read with it.
-- They describe patients whose treatment is never withdrawn, who are a selected group. The chance
-- under continued treatment is not identified: it lies somewhere from F1 to F1 + F3.
create or replace view prognoses as
with eventually as (
    select
        *,
        max(favorable + unfavorable) filter (isinf(horizon))
            over (partition by model, run_id, repeat, patient_id, landmark) as never_limited
    from role_incidences
    where limiting is not null
)

select
    model,
    repeat,
    fold,
    patient_id,
    landmark,
    horizon,
    favorable,
    unfavorable,
    limiting,
    favorable / nullif(never_limited, 0) as favorable_if_never_limited,
    unfavorable / nullif(never_limited, 0) as unfavorable_if_never_limited,
    favorable as band_low,
    favorable + limiting as band_high,
    case
        when band_high <= threshold then 1
        when band_low <= threshold then (threshold - favorable) / limiting
    end as alpha_limit,
    run_id,
    snapshot_id
from eventually
join snapshots using (snapshot_id);

comment on view prognoses is 'Equations 6 and 7 and the band, for each model of all three events, at every step up to the last landmark.';
comment on column prognoses.favorable is 'F1: the incidence of the favorable event.';
comment on column prognoses.unfavorable is 'F2: the incidence of the unfavorable event.';
comment on column prognoses.limiting is 'F3: the incidence of the limiting event.';
comment on column prognoses.favorable_if_never_limited is 'Equation 6: F1 / (F1 + F2 at infinity). Not the chance under continued treatment; read it with the band.';
comment on column prognoses.unfavorable_if_never_limited is 'Equation 7: F2 / (F1 + F2 at infinity).';
comment on column prognoses.band_low is 'The chance of the favorable event under continued treatment, if no limited patient would have had it.';
comment on column prognoses.band_high is 'That chance, if every limited patient would have had it by the horizon.';
comment on column prognoses.alpha_limit is 'The largest alpha at which that chance is at most the study''s threshold. NULL when F1 alone is above it.';
