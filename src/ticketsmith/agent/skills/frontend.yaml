name: frontend
display_name: Frontend developer
description: Screens, client state and accessibility
triggers: [ui, page, component, css, browser, form]
rules: >
  Check loading, empty and error states, use by keyboard and screen reader, and small screens.
convergence_criteria:
  - Each state that a user can reach is designed
