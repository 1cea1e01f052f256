-- Tenths, with extra edges at 1% and 5%, where decisions to withdraw are made. A bin includes its
-- upper end. Rounded, so that a mean of ratings does not fall past an edge that it lies on.
create or replace macro bin_between(lower_end, upper_end) as
    {'lower_end': lower_end::double, 'upper_end': upper_end::double};

create or replace macro probability_bin(probability) as
    case
        when round(probability, 12) <= 0.01 then bin_between(0, 0.01)
        when round(probability, 12) <= 0.05 then bin_between(0.01, 0.05)
        when round(probability, 12) <= 0.1 then bin_between(0.05, 0.1)
        else bin_between(
            (ceil(round(probability * 10, 11)) - 1) / 10, ceil(round(probability * 10, 11)) / 10
        )
    end;

comment on macro bin_between is 'A bin, as a struct of its two ends.';
comment on macro probability_bin is 'The bin of a probability: a tenth, or one of three below 10%.';
