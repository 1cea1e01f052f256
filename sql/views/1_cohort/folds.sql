-- The fold in which each patient is held out. All models share them.
create or replace view folds as
select folds.patient_id, folds.repeat, folds.fold, snapshots.snapshot_id
from snapshots
join stored.folds on folds.version = snapshots.folds_version;

comment on view folds is 'The fold in which each patient is held out, in each repeat.';
