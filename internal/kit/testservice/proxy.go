package testservice

import (
	"io"
	"net"
	"sync/atomic"
	"testing"
)

// Proxy passes connections on to a server, and can cut them.
type Proxy struct {
	// Address is such as 127.0.0.1:4000.
	Address string
	// Cuts is how many more connections to cut, each once Limit bytes have gone one way.
	Cuts, Limit atomic.Int64
}

// NewProxy starts a proxy to an address for the length of a test.
func NewProxy(t testing.TB, server string) *Proxy {
	t.Helper()
	listener, err := net.Listen("tcp", loopback+":0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	p := &Proxy{Address: listener.Addr().String()}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", server)
			if err != nil {
				_ = near.Close()
				continue
			}
			go p.pass(near, far)
			go p.pass(far, near)
		}
	}()
	return p
}

func (p *Proxy) pass(to, from net.Conn) {
	defer to.Close()
	defer from.Close()
	const step = 4096
	for passed := int64(0); p.Cuts.Load() == 0 || passed < p.Limit.Load(); passed += step {
		if _, err := io.CopyN(to, from, step); err != nil {
			return
		}
	}
	p.Cuts.Add(-1)
}
