select coalesce(obj_description(oid, 'pg_proc'), '') as text
from pg_proc
where oid = to_regprocedure('percentile(double precision, double precision)')
