// Package build takes deliveries through the stages, and keeps the decisions on them.
package build
