# The run and its sources. experiments.schema.yaml has the other keys, and schema.py each `!list`.
$schema: https://json-schema.org/draft/2020-12/schema
type: object
additionalProperties: false
properties:
  datasets: {type: array, items: {type: string}, uniqueItems: true}
  seed: {type: integer, minimum: 0, maximum: 4294967295}
  permutations: &count {type: integer, minimum: 1, maximum: 100000}
  large_permutations: *count
  demo_permutations: *count
  chunk_size: *count
  mirror: {type: [string, "null"]}
  offline: {type: boolean}
  sources:
    type: object
    additionalProperties:
      type: object
      additionalProperties: false
      properties: # and the options for reading, from data/formats.py
        file: &places {type: array, items: {type: string, minLength: 1}, minItems: 1}
        sha256: &digest {type: [string, "null"], pattern: "^[0-9a-fA-F]{64}$"}
        labels_file: *places
        labels_sha256: *digest
        format: {enum: !list formats}
        positive: {type: string}
        loss: {enum: !list smooth_losses}
        n: &size {type: [integer, "null"], minimum: 1}
        d: *size
        entries: *size
        large: {type: boolean}
        copy: {type: string, minLength: 1}
