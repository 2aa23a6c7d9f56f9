#!/usr/bin/env bash
# Run every rule locally and through Slurm, and compare all the tables byte for byte.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
mkdir "$work"/{local,slurm,mirror}
printf '1 1:0.5 2:1\n-1 1:2 3:1\n1 2:3\n-1 1:1 2:1 3:4\n' >"$work/mirror/tiny"
tee "$work/local/config.yaml" >"$work/slurm/config.yaml" <<CONFIG
datasets: [breast_cancer, "tiny é"]
mirror: $work/mirror
offline: true
permutations: 40
figure2: {n: [60, 100], d: 50}
beyond: {gaussian_n: [20, 40]}
sources:
  # The size keeps its jobs out of a group, as a large dataset's are.
  tiny é: {file: "https://example.invalid/tiny", entries: 1000000}
  absent: {file: "https://example.invalid/absent"}
CONFIG

on_slurm() {
    "$root/tests/slurm/cluster.sh" snakemake -s "$root/Snakefile" --profile "$root/profiles/slurm" \
        --slurm-init-seconds-before-status-checks 3 "$@"
}

cd "$work/slurm"
on_slurm --config 'datasets=[breast_cancer,absent]' && { echo "No download failed." >&2; exit 1; }
test -f results/paper/figure2.pdf || { echo "A failed download held back Figure 2." >&2; exit 1; }
on_slurm
for node in one two; do
    count=$(grep -c "JobState=COMPLETED.* NodeList=$node " slurm-jobs.txt) # fails if there is none
    echo "Node $node completed $count jobs."
done
cd "$work/local"
snakemake -s "$root/Snakefile" --cores 2
# .records holds a random name, and superseded/ the figures of the run whose download failed.
diff -r -x .records -x superseded "$work/local/results" "$work/slurm/results"
echo "Slurm and the local run agree on $(find results -type f | wc -l) files."
rm -rf "$work"
