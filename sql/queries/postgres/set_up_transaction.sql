set local search_path = {{ rankwh.identifier(schema) }};
set local lock_timeout = '{{ seconds }}s';

{# If the publisher's machine dies, the server would otherwise keep its lock for two hours. #}
set local tcp_keepalives_idle = 60;
set local tcp_keepalives_interval = 10
