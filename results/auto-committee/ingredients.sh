#!/usr/bin/env bash
# What each ingredient earns, on one holdout of each development set. Run it from the repository's root.
set -euo pipefail
here=results/auto-committee
for task in "classification classifier majority" "regression regressor mean"; do
    read -r name kind trivial <<<"$task"
    options=()
    for change in whole no_trees no_nets no_ramps no_weighting no_copies; do
        options+=(--estimator "$change=$here/contenders.py:${change}_$kind" --raw "$change")
    done
    mlpbench suite "medium-$name-development" --runs 1 --method "$trivial" --baseline whole "${options[@]}" \
        --out "$here/ingredients-$name"
done
