import assert from "node:assert/strict";
import type { Lab } from "./lab.ts";

const SETTLED = "plan -detailed-exitcode";

/** Each continues from the one before. An unchanged `moid` and `bootTime` prove no replacement and no restart. */
export const scenarios: Record<string, (lab: Lab) => Promise<void>> = {
  async "a clone and a blank VM are made and started"(lab: Lab): Promise<void> {
    await lab.apply({});
    for (const name of ["clone", "blank"] as const) {
      const { power, disks, macs } = await lab.vm(name);
      assert.deepEqual([power, disks.length, macs.length], ["poweredOn", 1, 1]);
    }
    await lab.run(SETTLED);
  },

  async "disks and a card are added while the VM runs"(lab: Lab): Promise<void> {
    const before = await lab.vm("clone");
    await lab.apply({ data_disks: [1, 2], cards: 2 });
    const after = await lab.vm("clone");
    assert.equal(after.macs.length, 2);
    assert.deepEqual({ ...after, macs: after.macs.slice(0, 1) }, { ...before, disks: [...before.disks, 1, 2] });
  },

  async "one disk grows and another is removed while the VM runs"(lab: Lab): Promise<void> {
    const before = await lab.vm("clone");
    await lab.apply({ data_disks: [3] });
    assert.deepEqual(await lab.vm("clone"), { ...before, disks: [before.disks[0], 3] });
  },

  async "a smaller disk and a forbidden restart are refused by the plan"(lab: Lab): Promise<void> {
    const before = [await lab.vm("clone"), await lab.vm("blank")];
    const output = await lab.apply({ data_disks: [2], extra_memory: 256, allow_restart: false }, 1);
    assert.match(output, /would restart/);
    assert.match(output, /shr[iu]nk/i);
    assert.deepEqual([await lab.vm("clone"), await lab.vm("blank")], before);
  },

  async "more memory restarts that VM alone, as the plan announces"(lab: Lab): Promise<void> {
    const [clone, before] = [await lab.vm("clone"), await lab.vm("blank")];
    assert.match(await lab.apply({ data_disks: [3], allow_restart: true }), /-blank" will restart/);
    const after = await lab.vm("blank");
    assert.deepEqual(after, { ...before, memory: 512, bootTime: after.bootTime });
    assert.deepEqual(await lab.vm("clone"), clone);
    await lab.run(SETTLED);
  },

  async "an imported VM is neither replaced nor restarted"(lab: Lab): Promise<void> {
    const before = await lab.vm("clone");
    // The import goes into a state of its own, so that the main one never loses the VM that it must destroy.
    const [state, address] = ["-state=imported.tfstate", "vsphere_virtual_machine.clone"];
    await lab.run(`import ${state} ${address} ${before.moid}`);
    const plan = await lab.run(`plan ${state} -target=${address}`);
    assert.doesNotMatch(plan, /must be replaced|will restart|clone will be created/);
  },
};
