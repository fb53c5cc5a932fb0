package content

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/vmware/govmomi/ovf"
	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
)

// descriptor is read by govmomi, so that it checks Holdfast's reader rather than repeating it.
type descriptor struct{ *ovf.Envelope }

func readDescriptor(text string) descriptor {
	envelope, err := ovf.Unmarshal(strings.NewReader(text))
	if err != nil || envelope.VirtualSystem == nil && envelope.VirtualSystemCollection == nil {
		core.Refuse(&types.OvfXmlFormat{Description: fmt.Sprint(err)}, "The OVF descriptor is not valid: %v", err)
	}
	return descriptor{envelope}
}

// option returns the deployment option asked for, or the default.
func (d descriptor) option(wanted string) (chosen string) {
	for _, option := range core.Value(d.DeploymentOption).Configuration {
		if option.ID == wanted {
			return wanted
		}
		if chosen == "" || core.Value(option.Default) {
			chosen = option.ID
		}
	}
	if wanted != "" {
		core.RefuseArgument("deploymentOption")
	}
	return chosen
}

func inOption(configuration *string, option string) bool {
	return core.Value(configuration) == "" || slices.Contains(strings.Fields(*configuration), option)
}

func (d descriptor) properties(option string) (properties []types.VAppPropertyInfo) {
	for _, product := range core.Value(d.VirtualSystem).Product {
		for _, p := range product.Property {
			if !inOption(p.Configuration, option) {
				continue
			}
			info := types.VAppPropertyInfo{
				Key: int32(len(properties)), ClassId: core.Value(product.Class), InstanceId: core.Value(product.Instance), Id: p.Key,
				Label: core.Value(p.Label), Description: core.Value(p.Description), Type: propertyType(p),
				UserConfigurable: types.NewBool(core.Value(p.UserConfigurable)), DefaultValue: core.Value(p.Default),
			}
			for _, alternative := range p.Values {
				if inOption(alternative.Configuration, option) {
					info.DefaultValue = alternative.Value
				}
			}
			properties = append(properties, info)
		}
	}
	return properties
}

// propertyType gives a property's type in the notation of VAppPropertyInfo.
func propertyType(p ovf.Property) string {
	qualifier := func(pattern string) string {
		if match := regexp.MustCompile(pattern).FindStringSubmatch(core.Value(p.Qualifiers)); match != nil {
			return match[1]
		}
		return ""
	}
	kind := "string"
	switch choices := qualifier(`ValueMap\{(.*)\}`); {
	case core.Value(p.Password):
		kind = "password"
	case p.Type == "boolean":
		return p.Type
	case strings.Contains(p.Type, "int"):
		kind = "int"
	case strings.HasPrefix(p.Type, "real"):
		kind = "real"
	case choices != "":
		return "string[" + choices + "]"
	}
	if low, high := qualifier(`Min\w+\((.*?)\)`), qualifier(`Max\w+\((.*?)\)`); low+high != "" {
		return fmt.Sprintf("%s(%s..%s)", kind, low, high)
	}
	return kind
}

func (d descriptor) summary(wanted string) (result types.OvfParseDescriptorResult) {
	system := core.Value(d.VirtualSystem)
	result.VirtualApp, result.DefaultEntityName = d.VirtualSystem == nil, cmp.Or(core.Value(system.Name), system.ID)
	result.Annotation = core.Value(system.Annotation).Annotation
	result.DefaultDeploymentOption, result.Property = d.option(""), d.properties(d.option(wanted))
	for _, eula := range system.Eula {
		result.Eula = append(result.Eula, eula.License)
	}
	for _, network := range core.Value(d.Network).Networks {
		result.Network = append(result.Network, types.OvfNetworkInfo{Name: network.Name, Description: network.Description})
	}
	for _, option := range core.Value(d.DeploymentOption).Configuration {
		result.DeploymentOption = append(result.DeploymentOption,
			types.OvfDeploymentOption{Key: option.ID, Label: option.Label, Description: option.Description})
	}
	return result
}

// FileOf returns the file behind a disk or a CD-ROM, if it has one.
func (d descriptor) fileOf(item ovf.ResourceAllocationSettingData) *ovf.File {
	resource := strings.Join(item.HostResource, "")
	for _, disk := range core.Value(d.Disk).Disks {
		if strings.HasSuffix(resource, "/disk/"+disk.DiskID) {
			resource = "/file/" + core.Value(disk.FileRef)
		}
	}
	for _, file := range d.References {
		if strings.HasSuffix(resource, "/file/"+file.ID) {
			return &file
		}
	}
	return nil
}
