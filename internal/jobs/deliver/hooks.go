package deliver

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/tieout/tieout/internal/jobs/deliver/follow"
	"github.com/tieout/tieout/internal/jobs/deliver/hook"
	"github.com/tieout/tieout/internal/jobs/site"
	"github.com/tieout/tieout/publish"
	"github.com/tieout/tieout/reconcile"
)

// onPublish follows the release as an export does, so a run that failed or was killed is made up for.
func onPublish(ctx context.Context, w *site.Site) error {
	if w.Config.OnPublish == "" {
		return nil
	}
	return publishHook(w).CatchUp(ctx, w.Store.Current, false)
}

// OnPublishStatus says where the hook stands. It is nil if there is no hook, or no release to run it for.
func OnPublishStatus(w *site.Site, current int) (*ExportStatus, error) {
	if w.Config.OnPublish == "" || current == 0 {
		return nil, nil
	}
	status, err := standing(publishHook(w), current)
	return &status, err
}

func publishHook(w *site.Site) follow.Follower {
	f := follow.Follower{Name: "the hook on_publish", Warehouse: w.Config.Warehouse}
	f.Update = func(ctx context.Context, release int, last *follow.Record) error {
		h, err := publish.ReadHistory(ctx, w.Store)
		if err != nil {
			return err
		}
		exports, err := Exports(ctx, w)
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
		return runHook(ctx, w, "on_publish", w.Config.OnPublish, publishEvent(h, last.Release), release, details)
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

// OnRefusal runs that hook, if there is one.
func OnRefusal(ctx context.Context, w *site.Site, found []reconcile.Finding, release int, refusal error) error {
	// A hook that builds again would otherwise call itself without end.
	if w.Config.OnRefusal == "" || os.Getenv("TIEOUT_EVENT") == "refusal" && os.Getenv("TIEOUT_PROJECT") == w.Dir {
		return nil
	}
	findings := make([]string, len(found))
	for i, f := range found {
		findings[i] = strings.TrimPrefix(f.Model+": "+f.Message, ": ")
	}
	return runHook(ctx, w, "on_refusal", w.Config.OnRefusal, "refusal", release,
		map[string]string{"TIEOUT_MESSAGE": refusal.Error(), "TIEOUT_FINDINGS": strings.Join(findings, "\n")})
}

func runHook(ctx context.Context, w *site.Site, name, command, event string, release int, details map[string]string) error {
	details["TIEOUT_EVENT"], details["TIEOUT_RELEASE"] = event, strconv.Itoa(release)
	details["TIEOUT_PROJECT"], details["TIEOUT_WAREHOUSE"] = w.Dir, w.Config.Warehouse
	if err := hook.Run(ctx, command, w.Dir, details, w.Options.HookOutput); err != nil {
		return fmt.Errorf("%s failed: %w", name, err)
	}
	return nil
}
