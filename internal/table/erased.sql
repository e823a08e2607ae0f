-- Some fates, and those of the rows that lose to an erased version of their key.
with erased as (
	{{.Erased}}
), rivals as (
	select * from (select _row, _verdict, {{.Key}} as _key{{range .Latest}}, {{.}}{{end}} from {{.Rows}})
	where _key in (select _key from erased)
), beaten as (
	select _row from (
		select *, false as _erased from rivals
		union all by name select *, true as _erased from erased)
	window versions as (partition by _key)
	qualify not _erased and ({{.Beaten}})
)
select _row, case when b._row is null or f._fate = {{.Duplicate}} then f._fate else {{.Fate}} end as _fate
from ({{.Fates}}) as f full join beaten as b using (_row)
