"""Users' own files: tables, arrays, and the schema of a training file."""
