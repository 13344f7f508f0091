# Edgewise on one Docker host. See docs/deployment.md.
name: edgewise

x-settings: &settings
  EDGEWISE_DATABASE_URL: postgresql://edgewise:${POSTGRES_PASSWORD:?run ./make-secrets}@postgres:5432/edgewise
  EDGEWISE_REDIS_URL: redis://:${REDIS_PASSWORD:?run ./make-secrets}@redis:6379
  EDGEWISE_INTERNAL_SECRET: ${EDGEWISE_INTERNAL_SECRET:?run ./make-secrets}
  EDGEWISE_METRICS_TOKEN: ${EDGEWISE_METRICS_TOKEN:?run ./make-secrets}
  EDGEWISE_PUBLIC_URL: ${EDGEWISE_PUBLIC_URL:-http://localhost:${PORT:-8470}}
  EDGEWISE_GATEWAY_URL: http://gateway:8470
  EDGEWISE_AUTHORING_URL: http://authoring:8470
  EDGEWISE_REASONER_URL: http://reasoner:8470
  EDGEWISE_EXECUTOR_URL: http://executor:8470
  EDGEWISE_GRAPHRAG_URL: http://graphrag:8470
  EDGEWISE_ASSISTANT_URL: http://assistant:8470

x-settings-with-key: &settings-with-key
  <<: *settings
  EDGEWISE_ENCRYPTION_KEY: ${EDGEWISE_ENCRYPTION_KEY:?run ./make-secrets}

x-edgewise: &edgewise
  image: edgewise:local # built by the service migrate
  pull_policy: never
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file:
    - path: settings.env
      required: false
  volumes:
    - cache:/var/cache/edgewise
  logging: &logging
    driver: local # which rotates

x-service: &service
  <<: *edgewise
  environment: *settings
  restart: unless-stopped
  stop_grace_period: 50s # EDGEWISE_STOP_SECONDS for requests, then an executor's calls
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_healthy
  healthcheck:
    test: [CMD, curl, --fail, --silent, --noproxy, "*", "http://localhost:8470/ready"]
    interval: 5s
    timeout: 10s
    start_period: 2m

services:
  postgres:
    image: pgvector/pgvector:pg18
    command: [postgres, --max_connections=300, --jit=off]
    environment:
      POSTGRES_USER: edgewise
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run ./make-secrets}
      POSTGRES_DB: edgewise
    volumes:
      - postgres:/var/lib/postgresql
    shm_size: 256m
    restart: unless-stopped
    stop_grace_period: 1m
    logging: *logging
    healthcheck:
      # Over TCP, on which the server that only sets up the data does not listen.
      test: [CMD, pg_isready, "--dbname=postgresql://edgewise@localhost:5432/edgewise"]
      interval: 2s
      start_period: 2m

  redis:
    image: redis:8
    # It only carries wake-ups, so it keeps nothing on disk.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?run ./make-secrets}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run ./make-secrets}
    restart: unless-stopped
    logging: *logging
    healthcheck:
      test: [CMD, redis-cli, -e, -u, "redis://localhost:6379", ping]
      interval: 2s

  migrate:
    <<: *edgewise
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    command: [migrate]
    environment: *settings-with-key
    depends_on: &after-postgres
      postgres:
        condition: service_healthy

  gateway:
    <<: *service
    command: [serve, gateway, --host=0.0.0.0]
    environment:
      <<: *settings
      EDGEWISE_API_KEY: ${EDGEWISE_API_KEY:?run ./make-secrets}
    depends_on: [authoring, reasoner, executor, graphrag, assistant] # so it is the first to stop
    ports:
      - ${ADDRESS:-127.0.0.1}:${PORT:-8470}:8470

  authoring:
    <<: *service
    command: [serve, authoring, --host=0.0.0.0]

  reasoner:
    <<: *service
    command: [serve, reasoner, --host=0.0.0.0]

  executor:
    <<: *service
    command: [serve, executor, --host=0.0.0.0]
    environment: *settings-with-key
    deploy:
      replicas: ${EXECUTORS:-2}

  graphrag:
    <<: *service
    command: [serve, graphrag, --host=0.0.0.0]
    environment: *settings-with-key

  assistant:
    <<: *service
    command: [serve, assistant, --host=0.0.0.0]
    environment: *settings-with-key

  # For one command at a time, as in: docker compose run --rm upkeep doctor
  upkeep:
    <<: *edgewise
    profiles: [upkeep]
    command: [doctor]
    environment: *settings-with-key
    depends_on: *after-postgres

volumes:
  postgres:
  cache:
