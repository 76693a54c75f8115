name: Couchbase

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  store:
    name: Store tests on ${{ matrix.image }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        image: [community-7.6.2, community-8.0.2]
    services:
      couchbase:
        image: couchbase:${{ matrix.image }}
        ports: ['8091-8093:8091-8093', '11210:11210']
    env:
      COUCHBASE_ADMIN_PASSWORD: admin-password
      VARVE_STORE_USERNAME: varve
      VARVE_STORE_PASSWORD: varve-password
      VARVE_TEST_COUCHBASE: couchbase://127.0.0.1/varve
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 26
          cache: npm
      - run: npm ci
      - run: node --import tsx scripts/couchbase-setup.ts http://127.0.0.1:8091
      - run: npx mocha test/store --reporter spec

  compose:
    name: Two instances from docker-compose.yml
    runs-on: ubuntu-latest
    timeout-minutes: 20
    env:
      VARVE_ADMIN_TOKEN: admin-token
    steps:
      - uses: actions/checkout@v4
      - run: docker compose up --build --wait varve-1 varve-2
      - name: Write to one and read from the other
        run: |
          curl --fail-with-body -u "any:$VARVE_ADMIN_TOKEN" 127.0.0.1:9001/write --data-binary 'dax l=10512.33 1472130900000000000'
          curl --fail-with-body -u "any:$VARVE_ADMIN_TOKEN" '127.0.0.1:9002/service/agg_by_day?day=2016-08-25' | jq --exit-status '.sum == 10512.33'
      - if: failure()
        run: docker compose logs
