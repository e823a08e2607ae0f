-- The fate of each contested row that is not the one kept for its key.
with versions as (
	-- Rows that are equal are one version, and one of them stands for it.
	select {{.Values}}, _verdict, {{.Keeper}}(_row) as _row
	from {{.Contested}}
	group by {{.Values}}, _verdict
), ranked as (
	select _row,
		row_number() over (partition by {{.Key}} order by {{.Order}}) as _turn,
		{{.Undecided}} as _undecided
	from versions
)
select c._row, max(case
	when r._row is null then {{.Duplicate}}
	when r._undecided then {{.Conflict}}
	else {{.Superseded}}
end) as _fate
from {{.Contested}} as c left join ranked as r on r._row = c._row
where r._turn is distinct from 1
group by c._row
