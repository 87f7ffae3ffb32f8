- id: pdlang-check
  name: pdlang check
  description: Find the mistakes in PDL2 programs.
  entry: pdlang check
  language: python
  files: (?i)\.pdl$
  require_serial: true
- id: pdlang-format
  name: pdlang format
  description: Rewrite PDL2 programs in one layout.
  entry: pdlang format
  language: python
  files: (?i)\.pdl$
  require_serial: true
