version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - gocritic
    - misspell
    - modernize
    - unconvert
    - unparam
  exclusions:
    generated: lax
    presets:
      - std-error-handling
  settings:
    staticcheck:
      # Errors are whole sentences, written for the people and models that read them.
      checks: [all, -ST1000, -ST1005, -ST1020, -ST1021, -ST1022]
formatters:
  enable:
    - gofmt
