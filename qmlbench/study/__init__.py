"""A study from file to tables: its schema, its plan, tuning and the stages."""
