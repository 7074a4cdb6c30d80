create schema {{ rankwh.identifier(schema) }}
