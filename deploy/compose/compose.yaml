# filehub with real servers, for trying it out. The passwords are public, so the ports are open to this machine only.
services:
  filehub:
    build: { context: ../.., dockerfile: Containerfile }
    # The SFTP server makes its host key when it first starts.
    entrypoint: [tini, --, sh, -c, 'SFTP_HOST_KEY=$$(cat /sftp/fingerprint) exec filehub "$$@"', sh]
    command: [serve]
    read_only: true
    stop_grace_period: 30s
    ports: ["127.0.0.1:8080:8080"]
    volumes:
      - ./filehub.toml:/etc/filehub/filehub.toml:ro
      - ../../mappers:/etc/filehub/mappers:ro
      - sftp-fingerprint:/sftp:ro
      - work:/tmp
    depends_on:
      postgres: { condition: service_healthy }
      sftp: { condition: service_healthy }
      topic: { condition: service_completed_successfully }
      mail: { condition: service_started }
      receiver: { condition: service_started }

  postgres:
    image: docker.io/library/postgres:17
    environment: { POSTGRES_USER: filehub, POSTGRES_PASSWORD: try-postgres }
    healthcheck: { test: [CMD, pg_isready, -h, 127.0.0.1], interval: 2s, retries: 30 }

  sftp:
    build: { context: sftp, dockerfile: Containerfile }
    ports: ["127.0.0.1:2222:22"]
    volumes:
      - ../../fixtures:/samples:ro
      - sftp-fingerprint:/published
    healthcheck: { test: [CMD, test, -s, /run/sshd.pid], interval: 2s, retries: 30 }

  kafka:
    image: docker.io/apache/kafka:4.2.0
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1

  topic:
    image: docker.io/apache/kafka:4.2.0
    command: /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:9092 --create --if-not-exists --topic contractor-payroll
    depends_on: [kafka]

  mail:
    image: docker.io/axllent/mailpit:v1.27
    ports: ["127.0.0.1:8025:8025"]

  # Logs each part that the transform posts.
  receiver:
    image: docker.io/denoland/deno:debian-2.9.6
    command: [eval, "Deno.serve(async (request) => (console.log(await request.text()), new Response()))"]

volumes:
  sftp-fingerprint:
  work:
