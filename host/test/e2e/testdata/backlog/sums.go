// Package sums is what the tasks of plan.md add to.
package sums
