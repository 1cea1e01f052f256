-- A cohort in aggregate, in the form that a model file keeps of its training patients.
create or replace view case_mix as
select variable, level, coalesce(share, mean) as mean, sd, snapshot_id
from characteristics
where stratum = 'all'
union all
select
    '(outcome)',
    coalesce(outcome, event),
    count(*) / sum(count(*)) over (partition by snapshot_id),
    null,
    snapshot_id
from patients
where in_recovery_cohort or (outcome is null and event is not null)
group by snapshot_id, coalesce(outcome, event);

comment on view case_mix is 'The mean of each numeric column, and the share of each level and outcome.';
comment on column case_mix.variable is 'The name of a column, or (outcome).';
comment on column case_mix.mean is 'A numeric column''s mean, or a level''s share.';
comment on column case_mix.sd is 'A numeric column''s sample SD.';
