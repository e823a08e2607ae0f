package tieout

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/tieout/tieout/internal/jobs/deliver/follow"
	"github.com/tieout/tieout/internal/jobs/deliver/hook"
	"github.com/tieout/tieout/publish"
	"github.com/tieout/tieout/reconcile"
)

// announce tells the world outside the warehouse how a build ended, once the lock is
// free. Exports catch up after a refusal too, since the last release stands.
func (w *Warehouse) announce(ctx context.Context, r Result, err error) (Result, error) {
	if _, refused := errors.AsType[Refusal](err); refused {
		err = errors.Join(err, w.onRefusal(ctx, r.Findings, r.Release, err))
	} else if err != nil {
		return r, err
	}
	var deliveryErr error
	r.Exports, deliveryErr = w.UpdateExports(ctx)
	return r, errors.Join(err, deliveryErr)
}

// onPublish follows the release as an export does, so a run that failed or was killed is made up for.
func (w *Warehouse) onPublish(ctx context.Context) error {
	if w.config.OnPublish == "" {
		return nil
	}
	return w.publishHook().CatchUp(ctx, w.store.Current, false)
}

// onPublishStatus says where the hook stands. It is nil if there is no hook, or no release to run it for.
func (w *Warehouse) onPublishStatus(current int) (*ExportStatus, error) {
	if w.config.OnPublish == "" || current == 0 {
		return nil, nil
	}
	status, err := standing(w.publishHook(), current)
	return &status, err
}

func (w *Warehouse) publishHook() follow.Follower {
	f := follow.Follower{Name: "the hook on_publish", Warehouse: w.config.Warehouse}
	f.Update = func(ctx context.Context, release int, last *follow.Record) error {
		h, err := publish.ReadHistory(ctx, w.store)
		if err != nil {
			return err
		}
		exports, err := w.Exports(ctx)
		if err != nil {
			return err
		}
		var behind []string
		for _, e := range exports {
			if e.State != ExportCurrent {
				behind = append(behind, e.Name)
			}
		}
		details := map[string]string{"TIEOUT_EXPORTS_BEHIND": strings.Join(behind, "\n")}
		return w.runHook(ctx, "on_publish", w.config.OnPublish, publishEvent(h, last.Release), release, details)
	}
	return f
}

// publishEvent names what has happened since the release that the hook last ran for. An
// erasure comes first, since whatever the hook has made of that release has to go too.
func publishEvent(h *publish.History, last int) string {
	switch {
	case h.Withdrawn.Has(max(last, 1)):
		return "erasure"
	case h.Hold != nil:
		return "rollback"
	}
	return "publish"
}

func (w *Warehouse) onRefusal(ctx context.Context, found []reconcile.Finding, release int, refusal error) error {
	// A hook that builds again would otherwise call itself without end.
	if w.config.OnRefusal == "" || os.Getenv("TIEOUT_EVENT") == "refusal" && os.Getenv("TIEOUT_PROJECT") == w.dir {
		return nil
	}
	findings := make([]string, len(found))
	for i, f := range found {
		findings[i] = strings.TrimPrefix(f.Model+": "+f.Message, ": ")
	}
	return w.runHook(ctx, "on_refusal", w.config.OnRefusal, "refusal", release,
		map[string]string{"TIEOUT_MESSAGE": refusal.Error(), "TIEOUT_FINDINGS": strings.Join(findings, "\n")})
}

func (w *Warehouse) runHook(ctx context.Context, name, command, event string, release int, details map[string]string) error {
	details["TIEOUT_EVENT"], details["TIEOUT_RELEASE"] = event, strconv.Itoa(release)
	details["TIEOUT_PROJECT"], details["TIEOUT_WAREHOUSE"] = w.dir, w.config.Warehouse
	if err := hook.Run(ctx, command, w.dir, details, w.options.HookOutput); err != nil {
		return fmt.Errorf("%s failed: %w", name, err)
	}
	return nil
}
