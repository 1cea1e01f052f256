"""The report's tables, each a query over the views. Templates lay them out; none has a patient."""

_KEYS = "* exclude (run_id, snapshot_id)"

TABLES = {
    "cohort_flow": "select stage, label, patients from cohort_flow order by position",
    "characteristics": """
        select * exclude (snapshot_id) from characteristics
        order by not is_numeric, variable, level, stratum = 'uncertain', stratum <> 'all', stratum
    """,
    "expert_groups": """
        select expert_group, count(*) as patients
        from patient_strata left join expert_groups using (patient_id)
        where stratum = 'uncertain' group by all order by all
    """,
    "rater_agreement": "select * exclude (snapshot_id) from rater_agreement",
    "expert_accuracy": "select * exclude (snapshot_id) from expert_accuracy",
    "models": f"""
        select tradeoff.{_KEYS}, model in (select model from equally_accurate) as equally_accurate,
            model in (select model from control_losses where control ^@ 'control/logistic')
                as loses_to_logistic,
            model in (select model from control_losses where control = 'control/constant_brier')
                as loses_on_brier,
            model in (select model from control_losses where control = 'control/constant_mae')
                as loses_on_mae
        from tradeoff join (select run_id, position from runs) using (run_id)
        order by position
    """,
    "operating_points": f"select {_KEYS} from operating_points",
    "intervals": f"select {_KEYS} from metric_intervals order by all",
    "false_positives": f"""
        select {_KEYS} from flag_rates
        left join (
            select model, max(tpr) filter (fpr = 0.01) as sensitivity_at_1,
                max(tpr) filter (fpr = 0.05) as sensitivity_at_5
            from roc_curves group by model
        ) using (model)
        order by model
    """,
    "calibration": f"select {_KEYS} from calibration order by model",
    # The repeat that tips soonest speaks for all.
    "tipping_points": f"""
        select {_KEYS} from tipping_points
        where exists (from patient_strata where stratum = 'uncertain')
        qualify row_number() over (partition by model, fpr_limit order by tipping_point, repeat) = 1
        order by model, fpr_limit
    """,
    "threshold_medians": f"select {_KEYS} from threshold_medians order by all",
    "mapping_sensitivity": f"""
        select {_KEYS} from mapping_sensitivity
        qualify count(*) over (partition by model) > 1 order by all
    """,
    "subgroups": f"select {_KEYS} from subgroup_metrics",
    "multiplicity": """
        select * exclude (snapshot_id) from multiplicity_summary where models > 1
        order by stratum ^@ 'group', stratum = 'uncertain', stratum, threshold
    """,
    "landmark_metrics": """
        select model, family, landmark, horizon, event, at_risk, cases, pooled.c_index, pooled.auc,
            pooled.brier, folded.paper_c_index, folded.paper_c_index_sd
        from landmark_metrics as pooled
        join landmark_fold_means as folded using (model, landmark, horizon, event)
        join complete_models using (model)
        join event_roles using (event)
        order by event_roles.position, landmark, complete_models.position, horizon
    """,
    "incidence_digest": "from incidence_digest",
    "classifier": """
        select model, landmark, horizon, favorable_patients, unfavorable_patients, auroc,
            fold_auroc, fold_auroc_sd
        from classifier_metrics join complete_models using (model)
        where family <> 'control' order by landmark, position, horizon
    """,
    "ablations": f"""
        select {_KEYS} from ablations
        where event = (select event from event_roles where role = 'favorable')
        order by landmark, family, events_modeled desc, horizon
    """,
    "validations": f"""
        select {_KEYS}, (select count(*) from external.patients
            where snapshot_id = validations.snapshot_id) as patients
        from external.validations order by external_name, model
    """,
    "external_intervals": """
        select external_name, model, metric, estimate, low, high, patients
        from external.metric_intervals join external.validations using (model, run_id) order by all
    """,
    "external_calibration": """
        select external_name, model, intercept, slope, observed_expected, fpr, fpr_low, fpr_high
        from external.validations join external.calibration using (model, run_id)
        join external.flag_rates using (model, run_id) order by all
    """,
    "external_landmark_metrics": """
        select external_name, model, landmark, horizon, event, at_risk, c_index, auc, brier
        from external.landmark_metrics join external.validations using (model, run_id) order by all
    """,
    "families": """
        select split_part(model, '/', 1) as family, count(*) as planned, count(runs.model) as fitted
        from visible_runs join stored.plans using (snapshot_id, run_id) left join runs using (model)
        group by all order by min(visible_runs.position)
    """,
    "folds": "select max(repeat) as repeats, max(fold) as folds from folds having count(*) > 0",
    "libraries": """
        select key as library, list(distinct value ->> '$').list_sort() as versions
        from runs, json_each(libraries) group by all order by all
    """,
}
