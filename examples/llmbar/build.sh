#!/bin/sh
# Usage: build.sh DATA [PROJECT]. DATA holds results.csv and items.csv. Needs evh on PATH.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
data=$(cd "${1:?name the folder that holds results.csv and items.csv}" && pwd)
project=${2:-build/llmbar}
[ -d "$project" ] || { mkdir -p "$project" && cp -R "$here/project/." "$project"; }
cd "$project"
evh import-run "$data/results.csv" --items "$data/items.csv" --dataset-id llmbar \
  --fieldset llmbar --tag source=llmbar
evh goals
evh catalog
