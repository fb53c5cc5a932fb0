import { createHash } from "node:crypto";
import { bool, objects, string } from "../../schema/attributes.ts";
import { blaming } from "../../schema/diagnostics.ts";
import { dataSource } from "../define.ts";
import { propertiesOf } from "../shared/lookup.ts";
import { checkPattern, compilePattern } from "../shared/pattern.ts";

const host_id = string({ doc: "The host to search.", required: true });
const namePattern = string({
  doc: "A regular expression that the name must match. Start it with `(?i)` to ignore case.",
  check: checkPattern,
});

function checkPciId(id: string): string | undefined {
  return /^-?[\da-f]{1,4}$/i.test(id) ? undefined : `must be up to four hex digits, such as "10de", not "${id}"`;
}

/** The API's ids are signed, so Intel is both "8086" and "-7f7a". */
function isPciId(actual: number, wanted: string | null): boolean {
  return !wanted || (actual & 0xffff) === (Number.parseInt(wanted, 16) & 0xffff);
}

export const pciDeviceLookup = dataSource({
  type: "vsphere_host_pci_device",
  doc: "Finds the first PCI device of a host that fits. Its id is the device's PCI address, or empty if none does.",
  fields: {
    host_id,
    name_regex: namePattern,
    class_id: string({ doc: "The device's class, in hex.", inherited: true, check: checkPciId }),
    vendor_id: string({ doc: "The device's vendor, in hex.", inherited: true, check: checkPciId }),
    name: string({ doc: "The name of the device.", computed: true }),
  },
  async read({ host_id, name_regex, class_id, vendor_id }, { vc, report }) {
    const host = await blaming("host_id", propertiesOf(vc, "HostSystem", host_id, ["name", "hardware.pciDevice"]));
    const pattern = compilePattern(name_regex ?? "");
    const found = host["hardware.pciDevice"]?.find(
      ({ deviceName, classId, vendorId }) =>
        pattern.test(deviceName) && isPciId(classId, class_id) && isPciId(vendorId, vendor_id),
    );
    if (!found) {
      report.warn(`No PCI device of ${host.name} fits`, "The id is empty. Check name_regex, class_id and vendor_id.");
      return { id: "" };
    }
    return {
      id: found.id,
      name: found.deviceName,
      class_id: class_id ?? found.classId.toString(16),
      vendor_id: vendor_id ?? found.vendorId.toString(16),
    };
  },
});

export const vgpuProfileLookup = dataSource({
  type: "vsphere_host_vgpu_profile",
  doc: "Lists the vGPU profiles that a host offers.",
  fields: {
    host_id,
    name_regex: namePattern,
    vgpu_profiles: objects("list", {
      doc: "The profiles that fit.",
      fields: {
        vgpu: string({ doc: "The name of the profile." }),
        disk_snapshot_supported: bool({ doc: "Whether a running VM with it can have a snapshot without memory." }),
        memory_snapshot_supported: bool({ doc: "Whether a VM with it can have a snapshot with memory." }),
        migrate_supported: bool({ doc: "Whether a running VM with it can migrate." }),
        suspend_supported: bool({ doc: "Whether a VM with it can be suspended." }),
      },
    }),
  },
  async read({ host_id, name_regex }, { vc }) {
    const host = await blaming("host_id", propertiesOf(vc, "HostSystem", host_id, ["config.sharedGpuCapabilities"]));
    const pattern = compilePattern(name_regex ?? "");
    const vgpu_profiles = (host["config.sharedGpuCapabilities"] ?? [])
      .filter(({ vgpu }) => pattern.test(vgpu))
      .map((profile) => ({
        vgpu: profile.vgpu,
        disk_snapshot_supported: profile.diskSnapshotSupported,
        memory_snapshot_supported: profile.memorySnapshotSupported,
        migrate_supported: profile.migrateSupported,
        suspend_supported: profile.suspendSupported,
      }));
    return { id: createHash("sha256").update(JSON.stringify(host_id)).digest("hex"), vgpu_profiles };
  },
});
