# See docs/deployment.md. The password goes into a URL, so keep it to letters and digits.
x-recuse: &recuse
  build: .
  depends_on:
    postgres:
      condition: service_healthy
  stop_grace_period: 30s
  restart: unless-stopped

services:
  recuse:
    <<: *recuse
    command: [serve, --no-jobs]
    environment:
      DATABASE_URL: &database postgres://recuse:${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}@postgres/recuse
      RECUSE_ADMIN_KEY: ${RECUSE_ADMIN_KEY:?set RECUSE_ADMIN_KEY}
      RECUSE_SERVE_KEY:
      RECUSE_READ_KEY:
    ports:
      - 127.0.0.1:8080:8080

  worker:
    <<: *recuse
    command: [worker, "--probes=0.0.0.0:8080"]
    environment:
      DATABASE_URL: *database
    healthcheck:
      test: ["CMD", "curl", "--fail", "--silent", "http://127.0.0.1:8080/healthz"]

  postgres:
    image: postgres:18
    environment:
      POSTGRES_USER: recuse
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      test: ["CMD", "pg_isready", "--host=127.0.0.1", "--username=recuse"]
      interval: 5s
      retries: 12
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    volumes:
      - ./deploy/prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    ports:
      - 127.0.0.1:9090:9090
    restart: unless-stopped

volumes:
  postgres:
  prometheus:
