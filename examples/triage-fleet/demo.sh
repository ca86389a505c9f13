#!/bin/sh
# The whole story on the synthetic fleet. Run it from the repository's root, with evh on PATH.
# Running it again repeats only what is missing.
set -eu
code=examples/triage-fleet
export_dir=build/triage-fleet

show() { printf '\n$ %s\n' "$*"; "$@"; }

# capture NAME DATASET FLAGS...: a capture is scrubbed before a dataset cites it, and fixed after.
capture() {
  name=$1 dataset=$2
  shift 2
  [ ! -f "data/datasets/$dataset.json" ] || return 0
  show evh capture --importer ledger --capture "$name" --force "$@"
  show evh capture-scrub "$name" --command "python $code/scrub.py {records}"
}

gold() {
  show python $code/verdicts.py $export_dir "$1" "$export_dir/$1.csv"
  show evh label-import "$export_dir/$1.csv" --dataset-id "$1" --set verdicts \
    --source rule --by "the simulated owner"
  show evh reference-promote --dataset-id "$1" --labels verdicts --tier gold \
    --by "the simulated owner" --reason "Synthetic close comments and review."
}

# The arm's history: it once stopped probing far sooner. Its file is put back, however this ends.
earlier_version_of_adaptive() (
  [ "$(evh runs --json | grep -c '"arm": *"adaptive"')" = 0 ] || return 0
  arm=data/arms/adaptive.yaml
  today=$(cat $arm)
  trap 'printf "%s\n" "$today" > $arm' EXIT
  trap 'exit 130' INT TERM HUP
  printf '%s\n' "$today" | sed 's/enough: [0-9.]*/enough: 0.2/' > $arm
  printf '\n$ evh run --goal triage --arm adaptive   # with enough: 0.2\n'
  evh run --goal triage --arm adaptive > /dev/null
)

show python $code/simulate.py $export_dir
show evh importer-check ledger --query '{"sources": ["errors", "alerts"]}'

capture september decisions_v1 --query '{"sources": ["errors", "alerts"], "until": "2025-10-01"}'
show evh dataset-from-capture september --dataset-id decisions_v1 --fieldset triage \
  --group-by fingerprint --tag source=synthetic --tag lane=telemetry \
  --description "Synthetic triage decisions: each a signal, with the probe answers of its time."

capture october decisions_v2 --since-capture september \
  --query '{"sources": ["errors", "alerts"], "until": "2025-11-01"}'
show evh dataset-from-capture october --dataset-id decisions_v2 --from decisions_v1
gold decisions_v2
if [ ! -d data/labels/decisions_v2/outcomes ]; then
  show evh label-from-capture --dataset-id decisions_v2 --capture october \
    --map data/rules/outcomes.yaml --set outcomes
fi
show evh reference-promote --dataset-id decisions_v2 --labels outcomes --tier silver \
  --by "the demo" --reason "What happened next, with nobody's verdict."
show evh dataset-split decisions_v2 --test 0.6 --key fingerprint --seed 1

capture support customer_reports --query '{"sources": ["support"]}'
show evh dataset-from-capture support --dataset-id customer_reports --fieldset triage \
  --one-per fingerprint --hide-text --tag source=synthetic --tag lane=support \
  --description "Synthetic reports from customers. They stand for text that must not be published."
gold customer_reports

capture staging staging --query '{"sources": ["staging"]}'
show evh dataset-from-capture staging --dataset-id staging --fieldset triage \
  --one-per fingerprint --tag source=synthetic --tag lane=telemetry \
  --description "Synthetic signals from staging, one for each cause, so that they are independent."
gold staging

earlier_version_of_adaptive
show evh run --goal triage
show evh run --goal probes --race
show evh run --goal customer-reports
show evh gate release --arm adaptive || [ $? -ne 2 ]
show evh validate
show evh catalog
show evh verify site
