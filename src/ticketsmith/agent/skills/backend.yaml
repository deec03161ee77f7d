name: backend
display_name: Backend developer
description: Server logic, APIs, concurrency and failure handling
triggers: [api, endpoint, server, queue, cache, concurrency]
rules: >
  Check API contracts, validation, races, retries and time-outs, and what happens when a step fails halfway.
convergence_criteria:
  - Failures and concurrent use leave the data consistent
