# Two Varve instances, on ports 9001 and 9002, over one Couchbase Community node: see docs/couchbase.md.
# Set VARVE_ADMIN_TOKEN first: in a container Varve listens on all addresses, and does not start without a token.
# Every port is published on loopback only. Set the two passwords too before changing that.

x-store-login: &store-login
  VARVE_STORE_USERNAME: varve
  VARVE_STORE_PASSWORD: ${VARVE_STORE_PASSWORD:-varve-password}

x-varve: &varve
  build: .
  restart: unless-stopped
  environment:
    <<: *store-login
    VARVE_STORE: couchbase://couchbase/varve?enable_dns_srv=false
    VARVE_ADMIN_TOKEN: ${VARVE_ADMIN_TOKEN:-}
  volumes:
    # Holds only archive files, which either instance may write or restore from.
    - archive:/data
  depends_on:
    setup:
      condition: service_completed_successfully

services:
  couchbase:
    image: couchbase:community-7.6.2
    restart: unless-stopped
    ports:
      - 127.0.0.1:8091-8093:8091-8093
      - 127.0.0.1:11210:11210
    volumes:
      - couchbase:/opt/couchbase/var

  setup:
    image: node:26-slim
    user: node
    command: node /scripts/couchbase-setup.ts http://couchbase:8091
    environment:
      <<: *store-login
      COUCHBASE_ADMIN_PASSWORD: ${COUCHBASE_ADMIN_PASSWORD:-admin-password}
    volumes:
      - ./scripts:/scripts:ro
    depends_on:
      - couchbase

  varve-1:
    <<: *varve
    ports:
      - 127.0.0.1:9001:9000

  varve-2:
    <<: *varve
    ports:
      - 127.0.0.1:9002:9000

volumes:
  couchbase:
  archive:
