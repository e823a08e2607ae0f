// Withtrino runs a command beside a Trino cluster and an S3 server, and then stops them.
// The command finds them through TIEOUT_TEST_TRINO, TIEOUT_TEST_BUCKET and AWS's variables.
package main

import (
	"context"
	"errors"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/tieout/tieout/internal/kit/testservice"
)

func main() {
	if len(os.Args) < 2 {
		log.Fatal("usage: withtrino COMMAND [ARGUMENT...]")
	}
	if err := run(os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

func run(program string, args []string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	storage, err := testservice.StartS3()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, storage.Stop()) }()
	cluster, err := testservice.StartTrino(storage)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()

	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(append(os.Environ(), storage.Env()...), "TIEOUT_TEST_TRINO="+cluster.URL, "TIEOUT_TEST_BUCKET="+storage.Bucket)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd.Run()
}
