// A sandbox with a vSAN and an NFS datastore beside the plain ones, and drivers for the storage resources.
import { afterAll, afterEach, beforeAll } from "vitest";
import { InProcessDriver } from "../../support/driver.ts";
import { startLab } from "../../support/lab.ts";
import { ResourceDriver } from "../../support/resource-driver.ts";

export const UUID = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/;
export const CONVERT = "ConvertNamespacePathToUuidPath";

export function useSite() {
  const site = {
    driver: (type) => (type ? new ResourceDriver(site.sandbox, `vsphere_${type}`) : new InProcessDriver(site.sandbox)),
    /** A VM that is off, with its home and a first disk on vSAN. */
    vm: (name, disks = [], more = {}) => ({
      ...{ name, ...site.lab.placement, datastore_id: site.vsan, power_state: "off" },
      disk: [{ label: "root", size: 1 }, ...disks],
      ...more,
    }),
    attached: (path, more) => ({ label: "data", unit_number: 1, attach: true, datastore_id: site.vsan, path, ...more }),
    disk: (vmdk_path, more) => ({
      datastore: "vsan",
      vmdk_path,
      size: 1,
      type: "thin",
      create_directories: true,
      ...more,
    }),
    /** Makes a disk on vSAN, and resolves to its path as VMs report it. */
    async makeDisk(path) {
      const directory = path.split("/")[0];
      const url = await site.sandbox.govc("datastore.mkdir", "-ds", "vsan", "-namespace", directory);
      await site.lab.makeDisk(path, "vsan");
      return path.replace(directory, UUID.exec(url)[0]);
    },
    disksOf: async (name) => (await site.lab.inspect(name)).disks,
    sent: async (pattern) => (await site.sandbox.requests()).map((it) => it.method).filter((it) => it.match(pattern)),
  };
  beforeAll(async () => {
    site.lab = await startLab({ awkward: false });
    site.sandbox = site.lab.sandbox;
    site.vsan = await site.sandbox.control("addVsanDatastore", "vsan");
    site.nfs = await site.sandbox.addNfsDatastore("nfs");
  });
  afterEach(() => site.sandbox.allowAll());
  afterAll(() => site.lab.stop());
  return site;
}
