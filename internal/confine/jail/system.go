package jail

import (
	"os"
	"path/filepath"
	"strings"
)

// aliasDir comes last on PATH. Published skills say python, which Debian calls python3 only.
const aliasDir = "/etc/aliases.d"

// systemPatterns name the programs, and the little of /etc that they need in order to run.
var systemPatterns = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib64",
	"/etc/alternatives", "/etc/ld.so.cache", "/etc/ssl/openssl.cnf", "/etc/mime.types",
	"/etc/fonts", "/var/cache/fontconfig", "/etc/libreoffice", "/etc/ImageMagick-*", "/etc/matplotlibrc", "/etc/java-*",
}

// systemPaths looks for each command anew, since a program may have been installed meanwhile.
func systemPaths() (paths []string) {
	for _, pattern := range systemPatterns {
		found, _ := filepath.Glob(pattern) // the patterns are valid
		paths = append(paths, found...)
	}
	return paths
}

// systemArguments copies a link such as /bin, since that is quicker than a mount.
func systemArguments() (arguments []string) {
	for _, path := range systemPaths() {
		if target, err := os.Readlink(path); err == nil && strings.HasPrefix(target, "usr/") {
			arguments = append(arguments, "--symlink", target, path)
		} else {
			arguments = append(arguments, "--ro-bind-try", path, path)
		}
	}
	return append(arguments, "--symlink", "/usr/bin/python3", aliasDir+"/python")
}
