// Package site is a project with its warehouse, and one call's hold on them. Every job starts from it.
package site
