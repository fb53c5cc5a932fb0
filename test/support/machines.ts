import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { escapeName } from "../../src/vsphere/inventory.ts";
import { type Sandbox, startSandbox } from "./sandbox.ts";
import { workspace } from "./terraform.ts";

export const POOL = "resource_pool_id = local.sandbox.pool";
export const DATASTORE = "datastore_id = local.sandbox.datastore";
export const TEMPLATE = "template_uuid = local.sandbox.template";

/** A block, with one argument or nested block to each of `lines`. */
export const block = (type, ...lines) => `${type} {\n${lines.filter(Boolean).join("\n")}\n}`;
export const clone = (...lines) => block("clone", TEMPLATE, ...lines);
export const disk = (label, unit, size, ...lines) =>
  block("disk", `label = "${label}"`, `unit_number = ${unit}`, size && `size = ${size}`, ...lines);
/** `network` is an index into the prelude's networks, or an expression. */
export const nic = (network, ...lines) =>
  block(
    "network_interface",
    `network_id = ${typeof network === "number" ? `local.sandbox.networks[${network}]` : network}`,
    ...lines,
  );

/** A VM in the cluster on LocalDS_0, unless its own arguments name or place it. */
export function vmBlock(name, lines) {
  const lacks = (pattern) => !lines.some((line) => pattern.test(line));
  return `${block(
    `resource "vsphere_virtual_machine" "${name}"`,
    lacks(/^name =/) && `name = "${name}"`,
    lacks(/^resource_pool_id =/) && POOL,
    lacks(/^datastore(_cluster)?_id =/) && DATASTORE,
    ...lines,
  )}\n`;
}

/** Data sources `ds1` and `ds2` for the other two datastores. */
export const OTHER_DATASTORES = [1, 2]
  .map((n) =>
    block(`data "vsphere_datastore" "ds${n}"`, `name = "LocalDS_${n}"`, "datacenter_id = local.sandbox.datacenter"),
  )
  .join("\n");

/** Puts LocalDS_1 and LocalDS_2 into the datastore cluster, and returns its id. */
export async function fillPod(sandbox) {
  await sandbox.govc("object.mv", "/DC0/datastore/LocalDS_1", "/DC0/datastore/LocalDS_2", "/DC0/datastore/DC0_POD0");
  return moidOf(sandbox, "/DC0/datastore/DC0_POD0");
}

export async function moidOf(sandbox, path) {
  return (await sandbox.govc("object.collect", "-o", "-json", path, "name").then(JSON.parse)).self.value;
}

/** Gives vSAN directories by name, as listings of files do. A backing keeps the server's spelling in `reported`. */
export async function withNamedPaths(sandbox, vm) {
  const named = (path) => (/] [0-9a-f-]{36}\//.test(path) ? sandbox.control("namedPath", path) : path);
  for (const device of vm.config?.hardware.device ?? []) {
    for (let { backing } = device; backing?.fileName; backing = backing.parent) {
      const fileName = await named(backing.fileName);
      if (fileName !== backing.fileName) Object.assign(backing, { fileName, reported: backing.fileName });
    }
  }
  return vm;
}

const BUSES = { scsi: /SCSI|Logic/, sata: /AHCI/, nvme: /NVME/, ide: /IDE/ };

/** A VM as the sandbox has it, with its devices in a form that is short to compare. Undefined if there is none. */
export async function inspect(sandbox, name) {
  const vm = await sandbox.vm(escapeName(name));
  if (!vm) return undefined;
  const all = (await withNamedPaths(sandbox, vm)).config.hardware.device;
  const devices = (type) => all.filter(({ _typeName }) => type.test(_typeName));
  const slotOf = ({ controllerKey, unitNumber }) => {
    const { _typeName, busNumber } = all.find(({ key }) => key === controllerKey);
    return `${Object.keys(BUSES).find((bus) => BUSES[bus].test(_typeName))}:${busNumber}:${unitNumber}`;
  };
  const disks = devices(/^VirtualDisk$/)
    .map((device) => {
      const { backing, capacityInKB } = device;
      const format = backing.eagerlyScrub ? "eager" : backing.thinProvisioned ? "thin" : "lazy";
      const datastore = /^\[(.*?)\]/.exec(backing.fileName)[1];
      return { ...device, ...backing, slot: slotOf(device), size: capacityInKB / 2 ** 20, format, datastore };
    })
    .sort((a, b) => a.slot.localeCompare(b.slot));
  const cards = all.filter((device) => device.macAddress).sort((a, b) => a.unitNumber - b.unitNumber);
  return {
    ...vm,
    moid: vm.self.value,
    devices,
    disks,
    /** Such as "scsi:0:1 2 thin". */
    layout: disks.map(({ slot, size, format }) => `${slot} ${size} ${format}`),
    cards,
    macs: cards.map((card) => card.macAddress),
    networks: cards.map(({ backing }) => backing.port?.portgroupKey ?? backing.deviceName ?? backing.opaqueNetworkId),
    drives: devices(/^VirtualCdrom$/).map((drive) => `${slotOf(drive)} ${drive.backing.fileName ?? "empty"}`),
    extra: Object.fromEntries(
      (vm.config.extraConfig ?? []).map(({ key, value }) => [key.toLowerCase(), value?._value ?? value]),
    ),
  };
}

/**
 * Takes many VMs through their stories at once. Round n applies the nth step of every story in one CLI run, and
 * plans again in a second. A story that has ended keeps its last configuration. All are destroyed at the end.
 *
 * `stories` maps a VM's name to its steps. Each step is a test, and has:
 * - `it`: the test's title.
 * - `vm`: the lines of the VM's block; null removes the block.
 * - `before(sandbox, previous)`: what someone else does first.
 * - `observe(sandbox)`: asks the server for more after the apply.
 * - `check(seen)`: what `inspect` gives, and `observed`, `state`, `previous`, `files`, `output`, `sent(method)` and `ids`.
 *
 * A step expects the same VM, no power operation, no diagnostic and an empty second plan, unless it states
 * `replaced`, `restarts` (a pattern for the announced cause), `power`, `warns` (patterns) or `fails` (a pattern).
 *
 * `setup(sandbox)` returns ids, which the configuration has as locals. `shared` may be a function of the round.
 * `destroyed(files)` sees what is left on the datastores.
 */
export function stories(title, options, byName) {
  const { cli, prelude, server, setup, shared = "", destroyed } = options;
  const entries = Object.entries(byName);
  const outcomes = Object.fromEntries(entries.map(([name]) => [name, []]));
  let sandbox: Sandbox;
  let tf: Awaited<ReturnType<typeof workspace>>;
  let vmsBefore: string[];

  describe(title, () => {
    beforeAll(async () => {
      sandbox = await startSandbox(server);
      const ids = (await setup?.(sandbox)) ?? {};
      vmsBefore = await sandbox.vms();
      tf = await workspace(sandbox, { cli, prelude });
      // Another kind of server puts the data sources to the test too.
      if (server && prelude !== false) tf.declareLookups();
      tf.file("ids.tf.json", JSON.stringify({ locals: ids }));
      for (let round = 0; entries.some(([, steps]) => steps[round]); round++) {
        const common = typeof shared === "function" ? shared(round) : shared;
        await playRound({ sandbox, tf, ids, common, entries, outcomes }, round);
      }
    }, 600_000);
    afterAll(() => sandbox?.stop());

    for (const [name, steps] of entries) {
      for (const [round, step] of steps.entries()) {
        test(`${name}: ${step.it ?? (round === 0 ? "is made" : `step ${round}`)}`, () =>
          judge(step, outcomes[name][round]));
      }
    }

    test("destroy removes every VM", async () => {
      await tf.destroy();
      expect(await sandbox.vms()).toEqual(vmsBefore);
      destroyed?.(await filesOf(sandbox));
    });
  });
}

async function filesOf(sandbox) {
  const listings = [0, 1, 2].map(async (n) =>
    (await sandbox.files(`LocalDS_${n}`).catch(() => [])).map((path) => `[LocalDS_${n}] ${path}`),
  );
  return (await Promise.all(listings)).flat();
}

async function playRound({ sandbox, tf, ids, common, entries, outcomes }, round) {
  const historyOf = (name) => sandbox.powerHistory(name).catch(() => []);
  const blocks = [];
  const histories = {};
  for (const [name, steps] of entries) {
    const previous = outcomes[name].at(-1);
    await steps[round]?.before?.(sandbox, previous);
    histories[name] = previous?.name ? await historyOf(previous.name) : [];
    const { vm } = steps.slice(0, round + 1).findLast((step) => step.vm !== undefined);
    if (vm) blocks.push(vmBlock(name, vm));
  }
  await sandbox.resetRequests();
  const applied = await tf.tryApply([common, ...blocks].join("\n"));
  if (applied.code !== 0 && !/: (Creating|Modifying|Destroying)\.\.\./.test(applied.output)) {
    throw new Error(`Round ${round} was not planned:\n${applied.errors.join("\n")}`);
  }
  const [requests, files] = [await sandbox.requests(), await filesOf(sandbox)];
  const replanned = await tf.run("plan");

  for (const [name, steps] of entries) {
    const address = `vsphere_virtual_machine.${name}`;
    const state = tf.state(address);
    const previous = outcomes[name].at(-1);
    const found = await inspect(sandbox, state?.name ?? name);
    const history = found ? await historyOf(found.name) : [];
    const said = (severity) => {
      const own = applied.diagnostics.filter(
        (it) =>
          it.severity === severity &&
          (it.address === address || it.detail.includes(`${address} `) || it.summary.endsWith(` "${name}"`)),
      );
      // The CLI repeats its complaint about an inconsistent plan for each attribute.
      const first = own.findIndex(({ summary }) => summary.includes("inconsistent"));
      const distinct = own.filter(({ summary }, index) => index === first || !summary.includes("inconsistent"));
      return [...new Set(distinct.map(({ summary, detail }) => `${summary}: ${detail}`))];
    };
    outcomes[name].push({
      ...found,
      observed: await steps[round]?.observe?.(sandbox),
      state,
      previous,
      files,
      ids,
      output: applied.output,
      power: found?.moid === previous?.moid ? history.slice(histories[name].length) : history,
      warnings: said("warning"),
      errors: said("error"),
      replan:
        replanned.code === 0
          ? new RegExp(`  # ${address} (will|must|is tainted)[^]*?\n    }\n`).exec(replanned.stdout)?.[0]
          : replanned.stderr,
      /** The bodies of this round's calls that name the VM, or the VM that it is cloned as. */
      sent: (method) =>
        requests
          .filter((it) => it.method === method && [found?.moid, name].some((word) => it.body.includes(`>${word}<`)))
          .map((it) => it.body),
    });
  }
}

function judge({ check, replaced, restarts, power, warns = [], fails }, seen) {
  const matching = (patterns) => patterns.map((pattern) => expect.stringMatching(pattern));
  expect(seen.errors).toEqual(matching(fails ? [fails] : []));
  const announced = restarts ? [new RegExp(`will restart: .*${restarts.source}`)] : [];
  const warnings = [...announced, ...(replaced ? [/will be replaced/] : []), ...warns];
  expect(seen.warnings).toEqual(expect.arrayContaining(matching(warnings)));
  expect(seen.warnings.filter((text) => !warnings.some((pattern) => pattern.test(text)))).toEqual([]);
  if (!fails) expect(seen.replan).toBeUndefined();

  if (seen.moid) {
    const born = replaced || !seen.previous?.moid;
    expect(seen.moid !== seen.previous?.moid, "is a new VM").toBe(Boolean(born));
    expect(seen.power).toEqual(power ?? (born ? ["powerOn"] : restarts ? ["shutdown", "powerOn"] : []));
    expect(seen.extra).not.toHaveProperty(["holdfast.unfinished"]);
  }
  check?.(seen);
}
