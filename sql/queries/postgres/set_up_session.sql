set search_path = {{ rankwh.identifier(schema) }};
set lock_timeout = '{{ seconds }}s';

{# If the publisher's machine dies, the server would otherwise keep its lock for two hours. #}
set tcp_keepalives_idle = 60;
set tcp_keepalives_interval = 10
