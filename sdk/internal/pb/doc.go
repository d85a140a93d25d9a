// Package pb holds the code generated from sdk/proto. To refresh it, run
// "buf generate" in that folder.
package pb
