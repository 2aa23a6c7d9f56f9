"""The smaller choices, each with its meaning in words."""

AVERAGES = {
    "epochs": "the average of the epochs' ends",
    "steps": "the average over all steps",
}
SCALES = {
    "standardise": "columns have unit variance",
    "unit-rows": "rows have unit length",
}
