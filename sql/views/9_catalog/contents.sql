-- What there is to select. `labelwh sql` with no query prints it.
create or replace view contents as
select view_name as name, comment
from duckdb_views()
where schema_name = 'main' and not internal
union all
select function_name || '(' || array_to_string(parameters, ', ') || ')', comment
from duckdb_functions()
where schema_name = 'main' and not internal
order by name;

comment on view contents is 'Every view and macro, with what it holds.';
comment on column contents.name is 'The name of a view, or of a macro with its arguments.';
comment on column contents.comment is 'What it holds.';
