# Each service in a container of its own, on one machine. See docs/guide/deployment.md.
#   sh deploy/new-secrets.sh > deploy/.env
#   docker compose --file deploy/compose.yaml up --build --wait
name: reprise

x-confined: &confined
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-service: &service
  <<: *confined
  image: reprise:0.1.0
  pull_policy: never
  init: true
  stop_grace_period: 45s
  tmpfs: [/tmp, "/home/node:uid=1000,gid=1000,exec"]
  volumes: ["./k8s/reprise.yaml:/etc/reprise/reprise.yaml:ro"]
  depends_on:
    nats: { condition: service_healthy }
  healthcheck:
    test: [CMD, node, -e, "fetch('http://127.0.0.1:9464/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
    interval: 10s
    start_period: 60s

services:
  gateway:
    <<: *service
    build: { context: .., dockerfile: deploy/Dockerfile }
    command: serve --only gateway --host 0.0.0.0 --monitor-port 9464
    environment:
      REPRISE_NATS_URL: nats://gateway:${NATS_GATEWAY_PASSWORD:?Run new-secrets.sh first}@nats:4222
      REPRISE_NATS_MONITOR_URL: http://nats:8222
      REPRISE_GATEWAY_KEYS: ${REPRISE_GATEWAY_KEYS:?}
      REPRISE_ENCRYPTION_KEYS: ${REPRISE_ENCRYPTION_KEYS:?}
      REPRISE_ADMIN_KEY: ${REPRISE_ADMIN_KEY:?}
    ports: ["127.0.0.1:7377:7377"]

  analyzer:
    <<: *service
    command: serve --only analyzer --host 0.0.0.0 --monitor-port 9464
    environment:
      REPRISE_NATS_URL: nats://analyzer:${NATS_ANALYZER_PASSWORD:?Run new-secrets.sh first}@nats:4222

  optimizer:
    <<: *service
    command: serve --only optimizer --host 0.0.0.0 --monitor-port 9464
    environment:
      REPRISE_NATS_URL: nats://optimizer:${NATS_OPTIMIZER_PASSWORD:?Run new-secrets.sh first}@nats:4222

  executor:
    <<: *service
    command: serve --only executor --host 0.0.0.0 --monitor-port 9464
    environment:
      REPRISE_NATS_URL: nats://executor:${NATS_EXECUTOR_PASSWORD:?Run new-secrets.sh first}@nats:4222
      REPRISE_SECRET_KEY: ${REPRISE_SECRET_KEY:?}
      REPRISE_ENCRYPTION_KEYS: ${REPRISE_ENCRYPTION_KEYS:?}
    env_file: [{ path: executor.env, required: false }]
    mem_limit: 4g

  learner:
    <<: *service
    command: serve --only learner --host 0.0.0.0 --monitor-port 9464
    environment:
      REPRISE_NATS_URL: nats://learner:${NATS_LEARNER_PASSWORD:?Run new-secrets.sh first}@nats:4222
      REPRISE_DATABASE_URL: postgres://reprise:${DATABASE_PASSWORD:?}@postgres:5432/reprise
    env_file: [{ path: learner.env, required: false }]

  agent:
    <<: *service
    command: serve --only agent --host 0.0.0.0 --monitor-port 9464
    environment:
      REPRISE_NATS_URL: nats://agent:${NATS_AGENT_PASSWORD:?Run new-secrets.sh first}@nats:4222
    env_file: [{ path: agent.env, required: false }]

  nats:
    <<: *confined
    image: nats:2.12.15-alpine
    command: nats-server --config /etc/nats/nats.conf
    environment:
      NATS_PASSWORD: ${NATS_PASSWORD:?}
      NATS_GATEWAY_PASSWORD: ${NATS_GATEWAY_PASSWORD:?}
      NATS_ANALYZER_PASSWORD: ${NATS_ANALYZER_PASSWORD:?}
      NATS_OPTIMIZER_PASSWORD: ${NATS_OPTIMIZER_PASSWORD:?}
      NATS_EXECUTOR_PASSWORD: ${NATS_EXECUTOR_PASSWORD:?}
      NATS_LEARNER_PASSWORD: ${NATS_LEARNER_PASSWORD:?}
      NATS_AGENT_PASSWORD: ${NATS_AGENT_PASSWORD:?}
    volumes:
      - ./nats-alone.conf:/etc/nats/nats.conf:ro
      - ./k8s/base/stores/nats-users.conf:/etc/nats/nats-users.conf:ro
      - log:/data
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8222/healthz"]
      interval: 5s
      start_period: 5m

  postgres:
    <<: *confined
    image: pgvector/pgvector:pg18
    user: "999:999"
    entrypoint: sh /etc/postgres/start-postgres.sh
    environment:
      PGDATA: /var/lib/postgresql/reprise
      PGHOST: /tmp
      DATABASE_PASSWORD: ${DATABASE_PASSWORD:?}
    tmpfs: [/tmp]
    volumes:
      - ./k8s/base/stores/start-postgres.sh:/etc/postgres/start-postgres.sh:ro
      - database:/var/lib/postgresql
    healthcheck:
      test: [CMD, pg_isready]
      interval: 5s
      start_period: 5m

volumes:
  log:
  database:
