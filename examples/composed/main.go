// Composed is a pipeline in a Go program: its own source, tieout's sample
// models, two exporters of which one is slow, and a retry around it all.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/tieout/tieout"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "composed-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	// The sample project has the models, and three payments that sum to 40.00.
	if _, err := tieout.Init(dir); err != nil {
		return err
	}

	shown := make(chan struct{})
	warehouse, err := tieout.Open(ctx, dir, tieout.Options{
		Sources:   map[string]tieout.Source{"payments": &checkout{outages: 1}},
		Exporters: map[string]tieout.Exporter{"dashboard": dashboard{shown}, "archive": &archive{after: shown, outages: 1}},
	})
	if err != nil {
		return err
	}
	return retry(ctx, 3, func() error {
		result, err := warehouse.Build(ctx)
		if err == nil {
			fmt.Printf("release %d ties out and is delivered\n", result.Release)
		}
		return err
	})
}

// retry tries again unless the project or the data is at fault. A build repeats only what is not done.
func retry(ctx context.Context, attempts int, build func() error) error {
	for attempt, pause := 1, 10*time.Millisecond; ; attempt, pause = attempt+1, 2*pause {
		err := build()
		_, wrong := errors.AsType[tieout.Problems](err)
		_, refused := errors.AsType[tieout.Refusal](err)
		if err == nil || wrong || refused || attempt == attempts {
			return err
		}
		fmt.Println("trying again:", err)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}
