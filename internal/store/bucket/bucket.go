// Package bucket keeps a warehouse's files under an S3 prefix. An object appears
// whole or not at all, and writers agree through conditional puts.
package bucket

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/tieout/tieout/internal/kit/s3"
	"github.com/tieout/tieout/internal/store"
)

// Bucket is [store.Files] on S3.
type Bucket struct {
	client minio.Core
	root   s3.Location
	term   time.Duration
	// turn keeps a second caller in this process from taking over a lease that the first has lost.
	turn  chan struct{}
	lease atomic.Pointer[lease]
}

// Open returns the warehouse at root, which need not exist yet. Its lock outlives a killed holder by term.
func Open(ctx context.Context, root s3.Location, term time.Duration) (*Bucket, error) {
	client, err := s3.New(ctx)
	if err != nil {
		return nil, err
	}
	b := &Bucket{client: minio.Core{Client: client}, root: root, term: term, turn: make(chan struct{}, 1)}
	_, err = store.CheckFormat(ctx, b)
	return b, err
}

// URL returns where a name is.
func (b *Bucket) URL(name string) string { return b.root.String() + "/" + name }

func (b *Bucket) key(name string) string { return b.root.Key + "/" + name }

// explain names the object, and turns S3's answers into the errors that callers test for.
func (b *Bucket) explain(name string, err error) error {
	if err == nil {
		return nil
	}
	switch minio.ToErrorResponse(err).Code {
	case "NoSuchKey":
		err = fs.ErrNotExist
	case "AccessDenied":
		err = fs.ErrPermission
	}
	return fmt.Errorf("%s: %w", b.URL(name), err)
}

// Read implements [store.Files].
func (b *Bucket) Read(ctx context.Context, name string) ([]byte, error) {
	data, _, err := b.ReadVersion(ctx, name)
	return data, err
}

// ReadVersion implements [store.Shared].
func (b *Bucket) ReadVersion(ctx context.Context, name string) ([]byte, store.Version, error) {
	body, info, _, err := b.client.GetObject(ctx, b.root.Bucket, b.key(name), minio.GetObjectOptions{})
	if err != nil {
		return nil, "", b.explain(name, err)
	}
	defer body.Close()
	data, err := io.ReadAll(body)
	return data, store.Version(info.ETag), b.explain(name, err)
}

// Open implements [store.Files].
func (b *Bucket) Open(ctx context.Context, name string, offset, size int64) (io.ReadCloser, error) {
	if size == 0 {
		return http.NoBody, nil
	}
	var options minio.GetObjectOptions
	if err := options.SetRange(offset, offset+size-1); err != nil {
		return nil, err
	}
	body, _, _, err := b.client.GetObject(ctx, b.root.Bucket, b.key(name), options)
	return body, b.explain(name, err)
}

// Write implements [store.Files].
func (b *Bucket) Write(ctx context.Context, name string, data []byte) error {
	return b.put(ctx, name, bytes.NewReader(data), int64(len(data)))
}

func (b *Bucket) put(ctx context.Context, name string, data io.Reader, size int64) error {
	if err := b.Confirm(ctx); err != nil {
		return err
	}
	_, err := b.client.Client.PutObject(ctx, b.root.Bucket, b.key(name), data, size, minio.PutObjectOptions{})
	return b.explain(name, err)
}

// Replace implements [store.Shared].
func (b *Bucket) Replace(ctx context.Context, name string, data []byte, old store.Version) (store.Version, error) {
	options := minio.PutObjectOptions{DisableMultipart: true}
	if old == "" {
		options.SetMatchETagExcept("*")
	} else {
		options.SetMatchETag(string(old))
	}
	info, err := b.client.Client.PutObject(ctx, b.root.Bucket, b.key(name), bytes.NewReader(data), int64(len(data)), options)
	if status := minio.ToErrorResponse(err).StatusCode; status != http.StatusPreconditionFailed && status != http.StatusConflict {
		return store.Version(info.ETag), b.explain(name, err)
	}
	// A put whose answer was lost is sent again, and then meets itself.
	if now, version, err := b.ReadVersion(ctx, name); err == nil && bytes.Equal(now, data) {
		return version, nil
	}
	return "", store.ErrChanged
}

// List implements [store.Files].
func (b *Bucket) List(ctx context.Context, folder string) ([]string, error) {
	objects, err := b.list(ctx, folder, false)
	names := make([]string, len(objects))
	for i, object := range objects {
		names[i] = strings.TrimSuffix(object.Name, "/")
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// Object is a file as a listing shows it. Its name is from the folder that was listed.
type Object struct {
	Name    string
	Version store.Version
}

// Walk returns every file in a folder and below it, in order.
func (b *Bucket) Walk(ctx context.Context, folder string) ([]Object, error) {
	objects, err := b.list(ctx, folder, true)
	slices.SortFunc(objects, func(a, b Object) int { return strings.Compare(a.Name, b.Name) })
	return slices.DeleteFunc(objects, func(o Object) bool { return strings.HasSuffix(o.Name, "/") }), err
}

func (b *Bucket) list(ctx context.Context, folder string, recursive bool) ([]Object, error) {
	var objects []Object
	prefix := b.key(folder) + "/"
	for info := range b.client.ListObjectsIter(ctx, b.root.Bucket, minio.ListObjectsOptions{Prefix: prefix, Recursive: recursive}) {
		if info.Err != nil {
			return nil, b.explain(folder, info.Err)
		}
		if name := strings.TrimPrefix(info.Key, prefix); name != "" {
			objects = append(objects, Object{name, store.Version(info.ETag)})
		}
	}
	// The listing ends without a word when it is cancelled.
	return objects, context.Cause(ctx)
}

// Remove implements [store.Files].
func (b *Bucket) Remove(ctx context.Context, name string) error {
	inside, err := b.Walk(ctx, name)
	if err := errors.Join(err, b.Confirm(ctx)); err != nil {
		return err
	}
	for _, object := range inside {
		if err := b.remove(ctx, name+"/"+object.Name); err != nil {
			return err
		}
	}
	return b.remove(ctx, name)
}

func (b *Bucket) remove(ctx context.Context, name string) error {
	return b.explain(name, b.client.RemoveObject(ctx, b.root.Bucket, b.key(name), minio.RemoveObjectOptions{}))
}
