// Package diskfile has datastore paths, and the files and formats of virtual disks.
package diskfile

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
)

// Location is a parsed "[datastore] path". On vSAN, Path has the directory's name and not its UUID.
type Location struct {
	Datastore *simulator.Datastore
	Path      string
}

func Locate(s *core.Server, name string) Location {
	var parsed object.DatastorePath
	if !parsed.FromString(name) {
		core.Refuse(&types.InvalidDatastorePath{DatastorePath: name}, "Invalid datastore path '%s'.", name)
	}
	return Location{s.DatastoreNamed(parsed.Datastore), path.Clean("/" + parsed.Path)[1:]}.byName()
}

func (l Location) String() string { return "[" + l.Datastore.Name + "] " + l.Reported() }

// Named is String, with a vSAN directory's name in place of its UUID.
func (l Location) Named() string { return "[" + l.Datastore.Name + "] " + l.Path }

func (l Location) Local() string { return filepath.Join(l.Datastore.Summary.Url, l.Path) }

func (l Location) Dir() Location { return Location{l.Datastore, path.Dir("/" + l.Path)[1:]} }

func (l Location) Join(name string) Location {
	return Location{l.Datastore, path.Join("/", l.Path, name)[1:]}
}

func (l Location) Exists() bool {
	_, err := os.Stat(l.Local())
	return err == nil
}

// Free returns the first of stem, stem_1, stem_2… in this directory that neither exists nor is about to.
func (l Location) Free(stem, extension string, planned map[string]bool) Location {
	candidate := l.Join(stem + extension)
	for n := 1; candidate.Exists() || planned[candidate.String()]; n++ {
		candidate = l.Join(fmt.Sprintf("%s_%d%s", stem, n, extension))
	}
	return candidate
}

func (l Location) MustExist() {
	if !l.Exists() {
		core.Refuse(&types.FileNotFound{FileFault: types.FileFault{File: l.Named()}}, "File %s was not found", l.Named())
	}
}

func (l Location) MustBeFree() {
	if l.Exists() {
		core.Refuse(&types.FileAlreadyExists{FileFault: types.FileFault{File: l.Named()}}, "Cannot complete the operation because the file or folder %s already exists", l.Named())
	}
}

func (l Location) extent() string {
	return strings.TrimSuffix(l.Local(), ".vmdk") + "-flat.vmdk"
}
