# A whole site behind one TLS address. docs/operator.md says what to put in .env, and how to add workers.
name: madang

x-service: &service
  restart: unless-stopped
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]

x-madang: &madang
  <<: *service
  build: {context: ., dockerfile: server/deploy/Dockerfile}
  user: "10001:10001"
  tmpfs: [/tmp]
  stop_grace_period: 40s

# What bubblewrap needs, and no capability: to make user namespaces, to mount in them, and a /proc of its own.
# Compose accepts `systempaths` from version 2.15.
x-sandbox: &sandbox
  security_opt: [no-new-privileges:true, seccomp=unconfined, apparmor=unconfined, systempaths=unconfined]

x-environment: &environment
  MADANG_DATA: /var/lib/madang
  MADANG_HOST_TOKEN: ${MADANG_HOST_TOKEN:?Put a random secret in .env}
  MADANG_LOG_FORMAT: json

x-broker: &broker-url redis://:${BROKER_PASSWORD:?Put a random secret in .env}@broker:6379/0
x-health: &health {interval: 10s, timeout: 10s, retries: 6, start_period: 60s}

services:
  postgres:
    <<: *service
    image: postgres:17
    user: postgres
    command: [postgres, -c, max_connections=100]
    environment:
      PGDATA: /var/lib/postgresql/data/site
      POSTGRES_USER: madang
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Put a random secret in .env}
    volumes: [database:/var/lib/postgresql/data]
    tmpfs: [/tmp, "/var/run/postgresql:mode=1777"]
    healthcheck: {<<: *health, test: [CMD, pg_isready, -h, 127.0.0.1, -U, madang]}

  broker:
    <<: *service
    image: redis:7.2
    user: redis
    # It saves nothing: the ladder offers again whatever the broker loses.
    command: [sh, -c, 'exec redis-server --save "" --requirepass "$$REDISCLI_AUTH"']
    environment:
      REDISCLI_AUTH: ${BROKER_PASSWORD:?Put a random secret in .env}
    healthcheck: {<<: *health, test: [CMD-SHELL, redis-cli ping | grep -q PONG]}

  ladder:
    <<: *madang
    # No port of its own is published, so whoever calls it is the proxy, or one of the site's parts.
    command: [madang, serve, --only, ladder, --host, 0.0.0.0, --port, "50052", --trusted-proxy, 0.0.0.0/0]
    environment:
      <<: *environment
      MADANG_DATABASE: postgresql://madang:${POSTGRES_PASSWORD:?Put a random secret in .env}@postgres/madang
      MADANG_BROKER: *broker-url
      MADANG_PUBLIC_URL: https://${MADANG_DOMAIN:?Put the site's name in .env}
      # Optional: see docs/sign-in.md.
      MADANG_OIDC_ISSUER: ${MADANG_OIDC_ISSUER:-}
      MADANG_OIDC_CLIENT_ID: ${MADANG_OIDC_CLIENT_ID:-}
      MADANG_OIDC_CLIENT_SECRET: ${MADANG_OIDC_CLIENT_SECRET:-}
      MADANG_OIDC_NAME: ${MADANG_OIDC_NAME:-}
      MADANG_OIDC_LOGIN_CLAIM: ${MADANG_OIDC_LOGIN_CLAIM:-}
      MADANG_OIDC_LOGIN_DOMAIN: ${MADANG_OIDC_LOGIN_DOMAIN:-}
      MADANG_OIDC_ID_CLAIM: ${MADANG_OIDC_ID_CLAIM:-}
      MADANG_OIDC_SCOPE: ${MADANG_OIDC_SCOPE:-}
    volumes: [data:/var/lib/madang]
    depends_on:
      postgres: {condition: service_healthy}
      broker: {condition: service_healthy}
    healthcheck: {<<: *health, test: [CMD, madang, health, --server, "127.0.0.1:50052"]}

  arena:
    <<: [*sandbox, *madang]
    command: [madang, serve, --only, arena, --host, 0.0.0.0, --ladder-address, "ladder:50052",
              --trusted-proxy, 0.0.0.0/0, --bot-cores, "1"]
    environment: *environment
    volumes: [builds:/var/lib/madang]
    depends_on:
      ladder: {condition: service_healthy}
    healthcheck: {<<: *health, test: [CMD, madang, health, --server, "127.0.0.1:50051"]}

  # Each takes a core of its own: docker compose up -d --scale worker=N
  worker:
    <<: [*sandbox, *madang]
    command: [madang, worker, --ladder-address, "ladder:50052", --bot-cores, "1", --health-file, /tmp/linked]
    environment:
      <<: *environment
      MADANG_BROKER: *broker-url
    volumes: [builds:/var/lib/madang]
    depends_on:
      ladder: {condition: service_healthy}
    healthcheck: {<<: *health, test: [CMD-SHELL, find /tmp/linked -mmin -1 | grep -q .]}

  proxy:
    <<: *service
    build: {context: ., dockerfile: server/deploy/Dockerfile, target: proxy}
    user: "10001:10001"
    command: [caddy, run, --config, /etc/caddy/Caddyfile]
    environment:
      MADANG_DOMAIN: ${MADANG_DOMAIN:?Put the site's name in .env}
      XDG_CONFIG_HOME: /var/lib/madang
      XDG_DATA_HOME: /var/lib/madang
    ports: ["80:8080", "443:8443"]
    volumes: [certificates:/var/lib/madang, "./server/deploy/Caddyfile:/etc/caddy/Caddyfile:ro"]
    depends_on:
      arena: {condition: service_healthy}
    healthcheck: {<<: *health, test: [CMD, curl, -fsS, "http://127.0.0.1:2080/"]}

volumes:
  database:
  data:
  builds:
  certificates:
