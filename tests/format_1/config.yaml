format: 1
commit:
  prefix: "docs(memory):"
retention_days: 0
exclude: [vendor/**]
inject_tokens: 500
