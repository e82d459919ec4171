// Package build names the version of the running program.
package build

import "runtime/debug"

// Release is the version that a release build was given. It is set before anything else runs.
var Release string

// Version is the release, else the module's version, else "dev".
func Version() string {
	if Release != "" {
		return Release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}
