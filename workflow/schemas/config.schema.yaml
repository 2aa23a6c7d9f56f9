$schema: https://json-schema.org/draft/2020-12/schema
type: object
additionalProperties: false
properties:
  datasets: &names {type: array, items: {type: string}, uniqueItems: true}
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
      properties:
        file: &places {type: array, items: {type: string, minLength: 1}, minItems: 1}
        sha256: &digest {type: [string, "null"], pattern: "^[0-9a-fA-F]{64}$"}
        labels_file: *places
        labels_sha256: *digest
        format: {enum: [libsvm, csv, tsv, npy, npz, mtx, hdf5, idx, cifar, tiff_zip]}
        target: {type: string}
        no_target: {type: boolean}
        positive: {type: string}
        loss: {enum: [squared, logistic, huber, squared_hinge]}
        n: &size {type: [integer, "null"], minimum: 1}
        d: *size
        entries: *size
        large: {type: boolean}
  figure1:
    type: object
    additionalProperties: false
    properties:
      datasets: *names
      epochs: *count
      runs: *count
  figure2:
    type: object
    additionalProperties: false
    properties:
      n:
        type: array
        items: &side {type: integer, minimum: 2, maximum: 8000}
        minItems: 1
        uniqueItems: true
      d: {type: integer, minimum: 1, maximum: 8000}
      permutations: *count
  beyond:
    type: object
    additionalProperties: false
    properties:
      constants: *names
      convergence: *names
      bounds:
        type: object
        additionalProperties: false
        properties:
          squared: *names
          logistic: *names
          huber: *names
          squared_hinge: *names
          hinge: *names
          absolute: *names
      epsilon: {type: number, exclusiveMinimum: 0, maximum: 1.0e+100}
      batch_size: *count
      epochs: *count
      runs: *count
      permutations: *count
      gaussian_n: {type: array, items: *side, minItems: 2, uniqueItems: true}
