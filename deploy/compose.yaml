# One machine, behind TLS. docs/deployment.md says what goes in .env and certs/.
name: prosodist

x-service: &service
  restart: unless-stopped
  logging:
    driver: local

x-prosodist: &prosodist
  <<: *service
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  env_file: .env
  environment:
    PROSODIST_ALLOWED_HOSTS: ${PROSODIST_ALLOWED_HOSTS:?set it in .env to the host name of the service}
    PROSODIST_SECRET_KEY: ${PROSODIST_SECRET_KEY:?set it in .env to the output of openssl rand -hex 32}
    PROSODIST_DATABASE_URL: postgres://prosodist:${POSTGRES_PASSWORD}@postgres:5432/prosodist
    PROSODIST_BROKER_URL: redis://redis:6379/0
    PROSODIST_BEHIND_TLS_PROXY: "true"
  volumes:
    - audio:/var/lib/prosodist
    - /tmp
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_started}

services:
  migrate:
    <<: *prosodist
    command: [migrate]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *prosodist
    command: [web, --host=0.0.0.0, --port=8000]
    stop_grace_period: 15s
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/readyz')"]
      start_period: 30s

  worker:
    <<: *prosodist
    command: [worker]
    stop_grace_period: 60s  # a job that needs longer is done again after the next start

  scheduler:
    <<: *prosodist
    command: [scheduler]
    stop_grace_period: 30s

  postgres:
    <<: *service
    image: postgres:17
    command: [postgres, --max_connections=200]
    environment:
      POSTGRES_USER: prosodist
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env to the output of openssl rand -hex 32}
    volumes:
      - database:/var/lib/postgresql/data
    shm_size: 256m
    healthcheck:
      # Over TCP, as the server that the image runs while it sets itself up has only a socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=prosodist]
      interval: 5s
      start_period: 60s

  redis:
    <<: *service
    image: redis:7
    command: [redis-server, --save, ""]  # it holds nothing that must be kept

  proxy:
    <<: *service
    image: nginx:stable
    ports: ["80:80", "443:443"]
    volumes:
      - ./nginx/site.conf:/etc/nginx/conf.d/default.conf:ro
      - ./nginx/upstream-compose.conf:/etc/nginx/conf.d/upstream.conf:ro
      - ./certs:/etc/prosodist/certs:ro
    depends_on: [web]

volumes:
  audio:
  database:
