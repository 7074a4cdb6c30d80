set search_path = {{ rankwh.identifier(schema) }};
set lock_timeout = '{{ seconds }}s'
