name: rankwh
version: "0.1.0"
config-version: 2
require-dbt-version: ">=1.8.0"

macro-paths: [macros]
model-paths: [models]

# Installing the package adds macros only. The daily models are opt-in.
models:
  rankwh:
    +enabled: false
