# See docs/operations.md. The password goes into a URL, so keep it to letters and digits.
services:
  recuse:
    build: .
    environment:
      DATABASE_URL: postgres://recuse:${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}@postgres/recuse
      RECUSE_ADMIN_KEY: ${RECUSE_ADMIN_KEY:?set RECUSE_ADMIN_KEY}
      RECUSE_READ_KEY:
    ports:
      - 127.0.0.1:8080:8080
    depends_on:
      postgres:
        condition: service_healthy
    stop_grace_period: 30s
    restart: unless-stopped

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

volumes:
  postgres:
