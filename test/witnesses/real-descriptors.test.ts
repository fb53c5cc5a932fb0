import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { checkValue, describeAppliance, parseDescriptor } from "../../src/ovf/index.ts";

const corpus = join(process.env.CORPUS, "ovf");
const load = (name) => parseDescriptor(readFileSync(join(corpus, `${name}.ovf`)), name);
const first = (name, choices) => describeAppliance(load(name), choices).machines[0];

// Read from the files with another XML parser: VMs, options and networks; then, for the first VM in the default
// option, guest id, CPUs, memory, cards, properties and disk sizes in MiB.
// biome-ignore format: one descriptor a line
const expected = [
  ["all-property-types", 1, 0, 1, null, null, null, 0, 29, []],
  ["bitnami-tomcat", 1, 0, 1, "ubuntu64Guest", 1, 1024, 1, 0, [17408]],
  ["chinese-names", 1, 0, 1, "windows7Server64Guest", 1, 40, 1, 0, [40]],
  ["chunked-disk", 1, 0, 1, "otherGuest", 1, 64, 1, 0, [102]],
  ["cisco-csr1000v", 1, 4, 3, "other3xLinux64Guest", 1, 4096, 3, 26, [1024]],
  ["crlf-two-hardware-sections", 1, 0, 0, null, null, null, 0, 0, [8192]],
  ["crlf-url-href", 1, 0, 0, null, null, null, 0, 0, [1024]],
  ["dmtf-ovf2-collection", 2, 0, 1, null, 1, 1024, 1, 2, [102400]],
  ["esxi-export-iso", 1, 0, 1, "otherGuest", 1, 512, 1, 0, [1024]],
  ["gzip-disk", 1, 0, 1, "winNetStandardGuest", 1, 1024, 1, 0, [20]],
  ["haproxy-many-controllers", 1, 2, 3, "other3xLinux64Guest", 2, 4096, 2, 6, [20480, 10240, 10240, 10240, 10240]],
  ["localised-eulas", 1, 0, 1, "ubuntuGuest", 1, 256, 1, 5, []],
  ["nested-esx-vmx20", 1, 0, 1, "vmkernel8Guest", 2, 8192, 1, 0, [32768]],
  ["nsx-9.1-appliance", 1, 4, 1, "ubuntu64Guest", 6, 24576, 1, 27, [204800, 102400]],
  ["nvdimm-storage-groups", 1, 0, 1, "otherGuest", 1, 64, 1, 0, [102, 128]],
  ["ovf-0.9", 1, 0, 1, "other26xLinux64Guest", 1, 8192, 1, 0, [1024]],
  ["photon-3-tanzu-node", 1, 0, 1, "vmwarePhoton64Guest", 1, 2048, 1, 7, [16384]],
  ["seven-disks-deployment-options", 1, 2, 1, "otherLinuxGuest", 2, 64, 1, 1, [40, 50, 60, 20]],
  ["sles11-no-default-namespace", 1, 0, 1, "sles11_64Guest", 2, 1024, 1, 0, [16384]],
  ["sugarcrm-vapp-delta-disks", 2, 3, 1, null, 1, 256, 1, 1, [1024, 1024, 8192]],
  ["ubuntu-24.10-cloud-image", 1, 0, 1, "ubuntu64Guest", 2, 1024, 1, 6, [10240]],
  ["vapp-nested-esxi-vsan", 3, 0, 1, "vmkernel5Guest", 2, 5120, 1, 0, [2048, 4096, 8192]],
  ["vapp-nested", 3, 0, 1, "rhel6Guest", 1, 512, 1, 0, [512]],
  ["vcenter-9.1-appliance", 1, 16, 1, "other3xLinux64Guest", 2, 14336, 1, 82, [49728, 7779, 25600, 25600, 51200, 10240, 15360, 10240, 1024, 10240, 10240, 102400, 51200, 102400, 153600]],
  ["vcf-license-server-9.1", 1, 0, 1, "vmwarePhoton64Guest", 2, 4096, 1, 14, [4096, 4096, 4096]],
  ["vcloud-director-vapp", 1, 0, 1, "otherLinuxGuest", 1, 48, 1, 0, [64]],
  ["virtualbox-all-controllers", 1, 0, 1, null, 1, 384, 1, 0, [4, 10240]],
  ["virtualbox-ovf2-ubuntu", 1, 0, 1, null, 1, 512, 1, 0, [8192]],
  ["vtpm-nvram", 1, 0, 1, "centos8_64Guest", 1, 1024, 1, 0, [1024]],
  ["windows-2008r2-desktop-devices", 1, 0, 1, "windows7Server64Guest", 2, 2048, 1, 0, [40960]],
  ["zimbra-bom", 1, 0, 1, "ubuntuGuest", 1, 2048, 1, 9, [6144, 12288]],
];

describe("real descriptors", () => {
  it("are all listed", () => {
    const names = readdirSync(corpus).filter((name) => name.endsWith(".ovf"));
    expect(expected.map(([name]) => `${name}.ovf`).sort()).toEqual(names.sort());
  });

  it.each(expected)("%s", (name, ...values) => {
    const descriptor = load(name);
    const { machines, networks } = describeAppliance(descriptor);
    const { hardware, properties } = machines[0];
    expect([
      machines.length,
      descriptor.deploymentOptions.length,
      networks.length,
      hardware.guestId ?? null,
      hardware.cpus ?? null,
      hardware.memoryMb ?? null,
      hardware.cards.length,
      properties.length,
      hardware.disks.map((disk) => Math.round(disk.capacityBytes / 2 ** 20)),
    ]).toEqual(values);

    for (const { id } of descriptor.deploymentOptions) {
      const { disks } = first(name, { deploymentOption: id }).hardware;
      const slots = disks.map(({ controller, unit }) => `${controller.kind}${controller.bus}:${unit}`);
      expect(new Set(slots).size).toBe(disks.length);
    }
    const refused = properties.filter(
      ({ type, defaultValue }) => !defaultValue.startsWith("${") && checkValue(type, defaultValue),
    );
    expect(refused).toEqual([]);
  });

  it("give the details that set them apart", () => {
    expect(describeAppliance(load("nsx-9.1-appliance")).networks).toContain("Network 1");
    expect(first("vtpm-nvram").hardware).toMatchObject({ vtpm: true, firmware: "efi" });
    expect(first("crlf-two-hardware-sections").hardware.controllers).toEqual([
      { kind: "scsi", bus: 0, scsiType: "lsilogic" },
    ]);
    expect(first("cisco-csr1000v").hardware.transports).toEqual(["iso"]);
    expect(load("chunked-disk").files[0].chunkSize).toBe(7_516_192_768);
    expect(load("gzip-disk").files[0].compression).toBe("gzip");
    expect(first("all-property-types").properties.map(({ type }) => type.choices)).toContainEqual([
      "Sugar",
      "",
      'E"scape',
      "Com,ma",
      "Sla\\sh",
    ]);
  });
});
