"""Any table that a user may bring, under one set of dialect and typing rules."""
