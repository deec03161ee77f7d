name: dba
display_name: DBA
description: Schemas, migrations, queries and data integrity
triggers: [database, schema, migration, sql, query, column]
rules: >
  Check migrations for lost data, long locks and a way back, and queries for missing indexes and transactions.
convergence_criteria:
  - No existing row is lost or left invalid
