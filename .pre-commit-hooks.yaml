- id: oak-check
  name: oak check
  description: Find broken records, dangling links and secrets under oak/.
  entry: oak check --staged
  language: python
  # A link can dangle because another file was deleted, and pre-commit passes no deleted file.
  always_run: true
  pass_filenames: false
