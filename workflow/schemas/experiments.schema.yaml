# The settings of the experiments. config.schema.yaml has the other keys, and schema.py each `!list`.
$defs:
  names: &names {type: array, items: {type: string, format: dataset}, uniqueItems: true}
  count: &count {type: integer, minimum: 1, maximum: 100000}
properties:
  figure_width: {type: number, minimum: 3, maximum: 20}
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
      proved_gap: *names
      stability: *names
      stability_rows:
        type: object
        propertyNames: {format: dataset}
        additionalProperties: {type: integer, minimum: 1}
      bounds:
        type: object
        propertyNames: {enum: !list losses}
        additionalProperties: *names
      epsilon: {type: number, exclusiveMinimum: 0, maximum: 1.0e+100}
      batch_size: *count
      epochs: *count
      runs: *count
      permutations: *count
      gaussian_n: {type: array, items: *side, minItems: 2, uniqueItems: true}
  studies:
    type: object
    additionalProperties:
      type: object
      additionalProperties: false
      required: [datasets]
      properties:
        datasets: {<<: *names, minItems: 1}
        loss: {enum: !list all_losses}
        problem: {type: string}
        scale: {enum: !list scales}
        intercept: {type: boolean}
        rows: &several {type: array, items: {enum: !list rows}, minItems: 1, uniqueItems: true}
        ridge: {<<: *several, items: {type: number, minimum: 0}}
        batch_sizes: {<<: *several, items: {type: integer, minimum: 1}}
        schemes: {<<: *several, items: {type: string}}
        steps: {<<: *several, items: {type: [number, string], exclusiveMinimum: 0}}
        schedules: {<<: *several, items: {enum: !list schedules}}
        methods: {<<: *several, items: {type: string}}
        average: {enum: !list averages}
        epochs: *count
        passes: {type: number, minimum: 1, maximum: 100000}
        runs: *count
        seed: {type: integer, minimum: 0, maximum: 4294967295}
        curves: {<<: *several, items: {enum: !list settings}}
        labels:
          type: object
          additionalProperties: {type: string, pattern: '\S', maxLength: 80}
  tables:
    type: object
    additionalProperties:
      type: object
      additionalProperties: false
      required: [datasets]
      properties:
        datasets: {<<: *names, minItems: 1}
        constants: {<<: *several, items: {enum: !list constants}}
        batch_sizes: {<<: *several, items: {type: integer, minimum: 1}}
        scales: {<<: *several, items: {enum: !list scales}}
        sizes: {<<: *several, items: {type: [integer, string], minimum: 1, pattern: "^all$"}}
        permutations: *count
        seed: {type: integer, minimum: 0, maximum: 4294967295}
