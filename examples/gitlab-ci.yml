# Add to .gitlab-ci.yml, then choose "New pipeline" and give TICKET an issue's link.
# Set GITLAB_TOKEN (scopes api and write_repository) and a model's key as masked, protected variables.

variables:
  TICKET:
    description: An issue's link, "#42", or plain words.

ticketsmith:
  image: python:3.13 # Choose one that also has the project's toolchain.
  rules:
    - if: $CI_PIPELINE_SOURCE =~ /^(web|api|trigger)$/ && $TICKET
  resource_group: ticketsmith
  timeout: 1h
  variables:
    GIT_STRATEGY: none
    GITLAB_HOST: $CI_SERVER_URL
    TICKETSMITH_SOURCE: git+https://git.example.com/your-org/ticketsmith.git
  script:
    - python -m venv /opt/ticketsmith
    - /opt/ticketsmith/bin/pip install --quiet "$TICKETSMITH_SOURCE"
    - printf '%s' "$TICKET" | /opt/ticketsmith/bin/smith run --file - --repo "$CI_PROJECT_URL" --headless
