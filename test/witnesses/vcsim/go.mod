module holdfast/vcsim

go 1.25.0

tool github.com/vmware/govmomi/vcsim

// The last release whose module holds the program. Later ones keep it in a module that cannot be installed.
require github.com/vmware/govmomi v0.46.3 // indirect

require github.com/google/uuid v1.6.0 // indirect
