- id: oak-check
  name: oak check
  description: Find broken records, dangling links and secrets under oak/.
  entry: oak check --staged
  language: python
  # A link can dangle because another file was deleted, and pre-commit passes no deleted file.
  always_run: true
  pass_filenames: false
- id: oak-stage
  name: oak stage
  description: Add the memories that wait in the working tree to this commit.
  entry: oak commit --stage
  language: python
  stages: [pre-commit]
  always_run: true
  pass_filenames: false
  verbose: true
