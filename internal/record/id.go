package record

// RowsPerBatch spaces the batches in _row, which is a batch's place times this, plus the record's position.
const RowsPerBatch = 10_000_000_000
