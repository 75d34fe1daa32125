# SPDX-License-Identifier: GPL-2.0-or-later
# For a repository that has write.c and test-write at its top: save this in .github/workflows/,
# and set the repository variable MINK_REPOSITORY to OWNER/NAME of a copy of mink.
# It passes actionlint, and has not run on GitHub.
name: RDMA tests
on: [push, pull_request]

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    container:
      image: debian:trixie
      # mink builds inside mount namespaces, which an ordinary container may not create.
      options: --privileged
    env:
      MINK_CACHE: /var/cache/mink
    steps:
      - run: apt-get update && apt-get install -y ca-certificates git make zstd
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.MINK_REPOSITORY }}
          path: mink
      - uses: actions/cache@v4
        with:
          path: ${{ env.MINK_CACHE }}
          key: mink-${{ hashFiles('mink/**', '!mink/.git/**') }}
          restore-keys: mink-
      - run: make -C mink host install
      - run: mink env -- gcc -o write write.c -libverbs
      - run: mink run --timeout 300 -- ./test-write
