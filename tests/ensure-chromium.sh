#!/bin/sh
# The browser tests use EVH_CHROMIUM, or a Chromium on PATH, or else Playwright's own.
set -eu
[ -z "${EVH_CHROMIUM:-}" ] || exit 0
for name in chromium chromium-browser google-chrome; do
  ! command -v $name > /dev/null || exit 0
done
if [ "$(id -u)" = 0 ] && command -v apt-get > /dev/null; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq chromium > /dev/null
else
  python -m playwright install chromium
fi
