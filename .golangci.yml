version: "2"

run:
  build-tags: [real]

linters:
  default: standard
  enable:
    - errorlint
    - misspell
    - nilerr
    - unconvert
    - unparam

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
