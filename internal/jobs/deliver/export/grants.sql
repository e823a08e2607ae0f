-- The statements that give table $2 the owner and the grants of table $1, and no
-- others: default privileges may have given it some that were revoked from $1.
with grants as (
    select t.oid, t.relowner, g.grantee, g.privilege_type, g.is_grantable,
        case g.grantee when 0 then 'public' else g.grantee::regrole::text end as role
    from pg_class as t, aclexplode(coalesce(t.relacl, acldefault('r', t.relowner))) as g
    where t.oid in (to_regclass($1), to_regclass($2)))
select statement
from (
    select 1 as step, format('revoke all on %s from %s', $2::text, role) as statement
    from grants where oid = to_regclass($2) and grantee <> relowner
    union
    select 2, format('alter table %s owner to %s', $2::text, relowner::regrole)
    from pg_class where oid = to_regclass($1)
    union
    select 3, format('grant %s on %s to %s %s', privilege_type, $2::text, role, case when is_grantable then 'with grant option' end)
    from grants where oid = to_regclass($1) and grantee <> relowner) as statements
order by step
