# Put keys and POSTGRES_PASSWORD in deploy/.env, and settings in deploy/config/smith.yml. Then, in deploy/:
#   docker compose up --detach --scale worker=3
#   docker compose run --rm run "fix #42 in shop" --headless
name: ticketsmith

x-smith: &smith
  image: ticketsmith
  build: {context: .., dockerfile: deploy/Dockerfile}
  env_file: .env
  environment:
    SMITH_CONFIG: /config/smith.yml
    SMITH_DATABASE_URL: postgresql://smith:${POSTGRES_PASSWORD:?Set it in deploy/.env, to letters and digits}@database/smith
  # The folder, not the file: an editor replaces the file, and a mount would keep the old one.
  volumes: [./config:/config:ro]
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  stop_grace_period: 45s
  depends_on:
    database: {condition: service_healthy}

services:
  server:
    <<: *smith
    command: [serve, --host, 0.0.0.0, --concurrency, "0"]
    ports: ["127.0.0.1:8000:8000"]
    restart: unless-stopped
    healthcheck: &ready
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/ready')"]

  worker:
    <<: *smith
    command: [worker, --host, 0.0.0.0, --port, "8000"]
    restart: unless-stopped
    healthcheck: *ready

  run:
    <<: *smith
    entrypoint: [tini, --, smith, run]
    profiles: [one-shot]

  database:
    image: postgres:18
    environment:
      POSTGRES_USER: smith
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: [database:/var/lib/postgresql]
    restart: unless-stopped
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, smith]
      interval: 2s
      retries: 30

volumes:
  database:
