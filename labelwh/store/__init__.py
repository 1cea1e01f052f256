"""The DuckDB file: connections, migrations, views, and the rows that go in and come out."""
