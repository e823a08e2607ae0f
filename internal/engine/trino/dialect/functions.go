package dialect

// What SHOW FUNCTIONS says in Trino 434, which takes seconds to ask.
var (
	aggregates = set(`any_value approx_distinct approx_most_frequent approx_percentile approx_set arbitrary array_agg avg bitwise_and_agg
		bitwise_or_agg bool_and bool_or checksum corr count count_if covar_pop covar_samp every geometric_mean histogram
		kurtosis listagg make_set_digest map_agg map_union max max_by merge merge_set_digest min min_by multimap_agg
		numeric_histogram qdigest_agg reduce_agg regr_intercept regr_slope skewness stddev stddev_pop stddev_samp sum
		tdigest_agg var_pop var_samp variance`)
	// floatFunctions give a float whatever their arguments.
	floatFunctions = set(`acos asin atan atan2 beta_cdf cbrt corr cos cosh cosine_similarity covar_pop covar_samp cume_dist degrees e exp
		from_ieee754_32 from_ieee754_64 geometric_mean infinity inverse_beta_cdf inverse_normal_cdf jaccard_index kurtosis ln
		log log10 log2 nan normal_cdf percent_rank pi pow power quantile_at_value radians regr_intercept regr_slope sin sinh
		skewness sqrt stddev stddev_pop stddev_samp tan tanh to_unixtime var_pop var_samp variance wilson_interval_lower
		wilson_interval_upper`)
	randomFunctions = set("rand random shuffle uuid")
)
