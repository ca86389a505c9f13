#!/bin/sh
# Usage: build.sh [PROJECT]. Needs evh on PATH. Exits with the gate's code.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
project=${1:-build/signal-fleet-dedup}
[ -d "$project" ] || { mkdir -p "$project" && cp -R "$here/project/." "$project"; }
cd "$project"
python "$here/pairs.py" > pairs.csv
evh dataset-create --dataset-id pairs --table pairs.csv --input first --input second \
  --label relation --tag source=synthetic
evh run --goal dedup --policy guard
