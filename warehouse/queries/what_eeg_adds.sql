-- How much does the series add to admission data, for each event and time?
select event, landmark, horizon,
    with_series.c_index - admission.c_index as c_index_gain,
    admission.brier - with_series.brier as brier_gain
from (from landmark_metrics where model = 'fine_gray/all') as with_series
join (from landmark_metrics where model = 'fine_gray/admission') as admission
    using (event, landmark, horizon)
order by all;
