"""Views into Altair charts and tables, and those into one offline HTML file."""
