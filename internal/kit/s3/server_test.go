//go:build services

package s3_test

import (
	"testing"

	"github.com/minio/minio-go/v7"

	"github.com/tieout/tieout/internal/kit/s3"
	"github.com/tieout/tieout/internal/kit/testservice"
)

func TestServiceSettingsReachTheServer(t *testing.T) {
	server := testservice.NewS3(t)
	if err := server.Put(t.Context(), "a", []byte("abc")); err != nil {
		t.Fatal(err)
	}
	stat := func() (minio.ObjectInfo, error) {
		client, err := s3.New(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		return client.StatObject(t.Context(), server.Bucket, "a", minio.StatObjectOptions{})
	}
	if info, err := stat(); err != nil || info.Size != 3 {
		t.Errorf("got %d bytes, %v", info.Size, err)
	}
	t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong")
	if _, err := stat(); err == nil {
		t.Error("a wrong key was accepted")
	}
}
