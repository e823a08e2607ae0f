package scan

// SetBlockBytes lets tests cut files at awkward places.
func (sc *Scan) SetBlockBytes(size int) { sc.blockBytes = size }
