-- A statement for each view that reads a table in $1, which defines it again as it is.
select format('create or replace view %s as %s', ev_class::regclass, rtrim(pg_get_viewdef(ev_class), ';'))
from pg_rewrite
where oid in (
    select objid
    from pg_depend
    where classid = 'pg_rewrite'::regclass and refclassid = 'pg_class'::regclass and refobjid = any ($1::text[]::regclass[]))
order by ev_class desc
