-- A statement for each table in $1 whose deletes are published and that has no replica
-- identity. Without one, Postgres lets no row be deleted.
select distinct format('alter table %s replica identity full', t.oid::regclass)
from pg_class as t
join pg_namespace as n on n.oid = t.relnamespace
join pg_publication_tables as p on p.schemaname = n.nspname and p.tablename = t.relname
join pg_publication using (pubname)
where t.oid = any ($1::text[]::regclass[])
  and pubdelete and t.relreplident <> 'f' and pg_get_replica_identity_index(t.oid) is null
