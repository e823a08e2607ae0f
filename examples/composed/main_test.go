package main

func Example() {
	main()
	// Output:
	// trying again: list the inputs of payments: the API is down
	// dashboard: 2026-01-05 USD 40.00
	// dashboard: 2026-01-06 USD 20.00
	// trying again: export to archive: the tape is jammed
	// archive: 2 rows of revenue
	// release 1 ties out and is delivered
}
