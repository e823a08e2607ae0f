package repeat

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"sync"
)

// A file of hashes has them as they came, 8 bytes each, and then a checksum in 8 more.
// It is a cache: it need not be synced, since one that is cut short or damaged is noticed.

// ErrDamaged means that a file of hashes is not what was written.
var ErrDamaged = errors.New("the file of hashes is damaged")

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

const bufferSize = 256 << 10

// Writer writes a file of hashes, from several goroutines.
type Writer struct {
	mu     sync.Mutex
	file   *os.File
	buffer []byte
	sum    uint32
	err    error
}

// Create starts a file of hashes.
func Create(path string) (*Writer, error) {
	file, err := os.Create(path)
	return &Writer{file: file}, err
}

// Add takes some hashes. Close reports any error.
func (w *Writer) Add(hashes []uint64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	buffer := w.buffer
	for _, h := range hashes {
		buffer = binary.LittleEndian.AppendUint64(buffer, h)
	}
	w.buffer = buffer
	if len(buffer) >= bufferSize {
		w.flush()
	}
}

func (w *Writer) flush() {
	w.sum = crc32.Update(w.sum, castagnoli, w.buffer)
	if w.err == nil {
		_, w.err = w.file.Write(w.buffer)
	}
	w.buffer = w.buffer[:0]
}

// Close finishes the file.
func (w *Writer) Close() error {
	w.flush()
	w.buffer = binary.LittleEndian.AppendUint64(w.buffer, uint64(w.sum))
	w.flush()
	return errors.Join(w.err, w.file.Close())
}

// Read hands a file's n hashes to add. After an error what add was given means nothing.
func Read(path string, n int64, add func([]uint64)) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	buffer, hashes := make([]byte, min(bufferSize, 8*n+8)), make([]uint64, min(bufferSize/8, n))
	var sum uint32
	for ; n > 0; n -= int64(len(hashes)) {
		hashes = hashes[:min(int64(len(hashes)), n)]
		if _, err := io.ReadFull(file, buffer[:8*len(hashes)]); err != nil {
			return ErrDamaged
		}
		sum = crc32.Update(sum, castagnoli, buffer[:8*len(hashes)])
		for i := range hashes {
			hashes[i] = binary.LittleEndian.Uint64(buffer[8*i:])
		}
		add(hashes)
	}
	if rest, err := io.ReadAll(io.LimitReader(file, 9)); err != nil || len(rest) != 8 || binary.LittleEndian.Uint64(rest) != uint64(sum) {
		return ErrDamaged
	}
	return nil
}
