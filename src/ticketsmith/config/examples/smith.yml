# Ticketsmith's settings. Every key is optional, and `smith doctor` checks what you write here.
# Keys and tokens belong in .env. A value may use a variable: ${NAME}.
# To use an example, remove the "# " before each of its lines. docs/settings.md lists every key.

## What stands at the top level is the default for every project.

# agent:
#   type: anthropic                 # openai, gemini, xai, groq, openrouter, together, deepseek, ollama, compatible
#   model: claude-sonnet-5-6        # left out, each role gets the provider's default
#   models:
#     scout: {model: claude-haiku-5-5}

# limits:
#   budget_usd: 5                   # a run that spends this waits to be topped up
#   repair_rounds: 3

## A company's certificate authority. A relative path starts from this file's folder.

# ca_bundle: company-ca.pem

## With a project you can say: smith run "fix #42 in shop"

# projects:
#   shop:
#     source: {type: github, url: "https://github.com/acme/shop"}   # or gitlab, gitea, azurerepos
#     tickets: {type: jira, url: "https://acme.atlassian.net", project: SHOP}   # if not beside the code
#     pipeline: fix-bug             # or fix-no-test, add-feature
#   notes:
#     source: {type: local, path: ~/code/notes}
#     test_command: make check      # detected when left out
#     limits: {budget_usd: 1}
