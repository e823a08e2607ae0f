package dialect

import "testing"

// Fault 88: each way in which SQL depends on the session's zone.
func TestCutsDays(t *testing.T) {
	d := open(t)
	must(t, d.Declare(t.Context(), "validated.p", columns("t TIMESTAMPTZ", "d DATE", "wall TIMESTAMP", "k VARCHAR")))
	for expression, want := range map[string]bool{
		"t::date": true, "t::timestamp": true, "t::text": true, "[t]::date[]": true, "date_trunc('month', t)": true, "year(t)": true,
		"extract(dow from t)": true, "strftime(t, '%Y-%m')": true, "time_bucket(interval 1 day, t)": true, "t + interval 1 day": true,
		"date_diff('day', t, t)": true, "t >= '2027-01-01'": true, "t >= date '2027-01-01'": true, "t < d": true, "wall::timestamptz": true,
		"k::timestamptz": true, "t || ''": true, "concat(t, '')": true,
		"make_timestamptz(2027, 1, 1, 0, 0, 0)": true,

		"t": false, "max(t)": false, "epoch_ms(t)": false, "t < now()": false, "coalesce(t, null)": false, "d + 1": false, "wall::date": false,
		"(t at time zone 'Asia/Tokyo')::date": false, "wall at time zone 'Asia/Tokyo'": false, "t >= '2027-01-01T00:00:00Z'": false,
		"t >= timestamptz '2027-01-01 00:00:00-08'": false, "time_bucket(interval 1 day, t, 'Asia/Tokyo')": false,
	} {
		line, err := d.CutsDays(t.Context(), "select\n"+expression+" from validated.p")
		must(t, err)
		if got := line > 0; got != want {
			t.Errorf("%s: cuts days is %t, want %t", expression, got, want)
		}
	}
}
