// One sandbox and one provider for a file's tests.
import { afterAll, beforeAll } from "vitest";
import { moRef } from "../../../src/vsphere/index.ts";
import { InProcessDriver, startProvider } from "../../support/driver.ts";
import { converge, expectSettled, startLab } from "../../support/lab.ts";
import { ResourceDriver } from "../../support/resource-driver.ts";
import { smallClone } from "../../support/vm-configs.ts";

/** The lab, once the tests run. Each command has a provider of its own, since the tests change what one would cache. */
export function useSite(options) {
  const site = {
    /** A driver of one resource, or with no type of a VM. */
    driver: (type) => (type ? new ResourceDriver(site.sandbox, type) : new InProcessDriver(site.sandbox)),
    /** Applies `wanted`, and requires an empty plan afterwards. */
    async settle(wanted, driver = site.driver()) {
      await converge(driver, wanted);
      await expectSettled(driver, wanted);
      return driver;
    },
    vm: (name, more) => smallClone(site, name, { power_state: "off", ...more }),
    async find(path) {
      const { searchIndex } = (await site.other.about()).content;
      return (await site.other.call("FindByInventoryPath", searchIndex, { inventoryPath: path }))?.value;
    },
    /** Someone else's copy of the template. */
    async copy(name, location = {}) {
      const spec = {
        location: { pool: moRef("ResourcePool", site.placement.resource_pool_id), ...location },
        powerOn: false,
        template: false,
      };
      const request = { name, folder: moRef("Folder", await site.find("/DC0/vm")), spec };
      const made = await site.other.task("CloneVM_Task", site.ref(await site.inspect("template")), request);
      return site.inspect(made.value);
    },
    /** Runs `work` with drivers of VMs that share a provider, as the resources of one run do. */
    async inOneRun(work) {
      const provider = await startProvider(site.sandbox);
      return work(() => new InProcessDriver(site.sandbox, provider)).finally(() => provider.close());
    },
  };
  beforeAll(async () => void Object.assign(site, await startLab(options)));
  afterAll(() => site.stop());
  return site;
}
