// Package deliver brings what readers see to the world outside: exports and hooks.
package deliver
