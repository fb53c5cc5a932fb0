import { describe, expect, test } from "vitest";
import { createServer } from "../../../provider.ts";
import { mapFields } from "../../../schema/fields.ts";
import { UNKNOWN } from "../../../schema/value.ts";

const TYPE = "vsphere_virtual_machine";

/** A configuration as the CLI sends it: what is left out is null, or an empty list of blocks. */
function filled(fields, values) {
  return mapFields(fields, (field, name) => {
    const value = values[name];
    if (field.kind !== "block" || value === UNKNOWN) return value ?? null;
    return (value ?? []).map((element) => filled(field.fields, element));
  });
}

const boot = { label: "boot", size: 2 };
const card = (network, more) => ({ network_id: network, ...more });
const CONFIG = {
  name: "web",
  resource_pool_id: "resgroup-1",
  datastore_id: "datastore-1",
  disk: [boot],
  network_interface: [card("a")],
};

const storedDisk = (more) => ({
  ...boot,
  uuid: "u0",
  path: "web/web.vmdk",
  datastore_id: "datastore-1",
  thin_provisioned: true,
  eagerly_scrub: false,
  provisioning: "thin",
  ...more,
});
const storedCard = (network, more) => card(network, { mac_address: `00:50:56:00:00:0${network}`, ...more });
const STATE = {
  ...CONFIG,
  id: "uuid",
  power_state: "on",
  vmware_tools_status: "guestToolsRunning",
  reboot_required: false,
  guest_id: "ubuntu64Guest",
  firmware: "bios",
  hardware_version: 19,
  num_cpus: 2,
  num_cores_per_socket: 1,
  memory: 4096,
  scsi_type: "pvscsi",
  scsi_controller_count: 1,
  sata_controller_count: 0,
  nvme_controller_count: 0,
  ide_controller_count: 2,
  disk: [storedDisk()],
  network_interface: [storedCard("a")],
};

/** Validates and plans with no server. `both` is in the configuration and in state; `stored: null` plans a new VM. */
async function plan(edit, { both, stored, provider, notes } = {}) {
  const server = createServer(() => {});
  await server.configure(filled(server.provider.fields, { vsphere_server: UNKNOWN, ...provider }));
  const config = filled(server.resources.get(TYPE).fields, { ...CONFIG, ...both, ...edit });
  const upgraded = await server.upgrade(TYPE, 3, JSON.stringify({ ...STATE, ...both, ...stored }));
  const holdfast = { born: true, declaresDisks: true, declaresNics: true, formatsRecorded: true, ...notes };
  const prior = stored === null ? null : upgraded.state;
  const validated = await server.validateResource(TYPE, config);
  const reply = validated.diagnostics.length
    ? validated
    : await server.plan(TYPE, { config, prior, private: Buffer.from(JSON.stringify({ holdfast })) });
  const said = reply.diagnostics.map(({ severity, summary, detail }) => `${severity}: ${summary}: ${detail}`);
  return { ...reply, prior, said };
}

const cloned = (more) => ({ clone: [{ template_uuid: "t1", ...more }] });
const customized = (more, options) =>
  cloned({ customize: [{ linux_options: [{ host_name: "web", domain: "example.test", ...options }], ...more }] });
const HOT = { both: { cpu_hot_add_enabled: true, memory_hot_add_enabled: true } };
const NO_TOOLS = { stored: { vmware_tools_status: "guestToolsNotRunning" } };
const withDisk = (more) => ({ stored: { disk: [storedDisk(more)] } });

test("an unchanged configuration plans nothing", async () => {
  const { state, prior, said } = await plan({});
  expect([state, said]).toEqual([prior, []]);
});

test("the automatic modes, which vSphere 8 does not report, are no change", async () => {
  const stored = { hv_mode: "", ept_rvi_mode: "" };
  const { state, prior } = await plan({ hv_mode: "hvAuto", ept_rvi_mode: "automatic" }, { stored });
  expect(state).toEqual(prior);
});

test("an imported VM whose notes are lost keeps what its configuration leaves out", async () => {
  const stored = { imported: false, enable_logging: true, cpu_hot_add_enabled: true, folder: "apps" };
  const notes = { born: undefined, declaresDisks: undefined, declaresNics: undefined };
  const { state, prior, said } = await plan({ network_interface: [] }, { stored, notes });
  expect([state, said]).toEqual([prior, []]);
});

describe("what leaves the configuration and stays on the VM is warned about", () => {
  const both = { ovf_deploy: [{ local_ovf_path: "a.ova" }] };
  const notes = { born: undefined, declaresNics: undefined };

  test.each([
    [
      /No longer managing the network adapter 00:50:56:00:00:0b/,
      {},
      { network_interface: ["a", "b"].map((it) => storedCard(it)) },
      notes,
    ],
    [/No longer managing vApp properties.*"role"/, {}, { vapp: [{ properties: { role: "x" } }] }, notes],
    [/network adapters of VM "web" stay/, { network_interface: [] }, {}, {}],
  ])("%s", async (warning, edit, stored, notes) => {
    expect((await plan(edit, { both, stored, notes })).said).toEqual([expect.stringMatching(warning)]);
  });
});

test.each(["unknown", "mixed"])("a generated configuration is valid for a VM whose scsi_type is %s", async (type) => {
  const server = createServer(() => {});
  const stored = { ...STATE, scsi_type: type, scsi_bus_sharing: "mixed" };
  const config = server.generateConfig(TYPE, (await server.upgrade(TYPE, 3, JSON.stringify(stored))).state);
  expect((await server.validateResource(TYPE, config)).diagnostics).toEqual([]);
});

describe("power", () => {
  test("an unknown power state leaves a restart open", async () => {
    const { state } = await plan({ memory: 2048, power_state: UNKNOWN });
    expect([state.reboot_required, state.network_interface[0].ip_addresses]).toEqual([UNKNOWN, UNKNOWN]);
  });

  test("a VM that an interrupted apply was to start stays off on request", async () => {
    const { state, said } = await plan({}, { both: { power_state: "off" }, notes: { unfinished: "start" } });
    expect([state.power_state, said]).toEqual(["off", []]);
  });

  test.each([
    [/cannot be shut down/, { power_state: "off", force_power_off: false }, NO_TOOLS],
    [/A template cannot run/, { template: true, power_state: "on" }],
    [/stays a template/, {}, { stored: { template: true, power_state: "off" } }],
    [
      /A template cannot run/,
      { power_state: "on" },
      { stored: { template: true, power_state: "off", imported: true } },
    ],
    [/cannot map a LUN physically/, { template: true, disk: [boot, { label: "l", slot: "0:1", rdm_lun: "naa.1" }] }],
    [/will be suspended/, { power_state: "suspended" }],
    [/may be shut down: That depends on power_state/, { power_state: UNKNOWN }],
    [/may be shut down: That depends on template/, { template: UNKNOWN }],
  ])("says %s", async (pattern, edit, options) => {
    expect((await plan(edit, options)).said).toEqual([expect.stringMatching(pattern)]);
  });
});

test.each([
  [
    /cloud_init sets guestinfo.userdata/,
    { cloud_init: [{ user_data: "a" }], extra_config: { "guestinfo.userdata": "b" } },
  ],
  [/Another port has unit_number 0/, { serial_port: [{ service_uri: "tcp://:1" }, { service_uri: "tcp://:2" }] }],
  [/A vGPU needs reserved memory/, { vgpu_profiles: ["grid_t4-4q"] }],
  [/A vGPU needs reserved memory/, { vgpu_profiles: ["grid_t4-4q"], memory_reservation: 2048 }],
  [/cannot take "disk"/, { boot_order: ["disk", "disk"] }],
  [/directory within the datastore/, { datastore_path: "a/../../b" }],
])("refuses: %s", async (pattern, edit) => {
  const { said } = await plan(edit);
  expect(said.filter((text) => text.startsWith("error"))).toEqual([expect.stringMatching(pattern)]);
});

test("cards that are not known yet leave the addresses open, also on a VM that has none", async () => {
  const { state } = await plan({ network_interface: UNKNOWN }, { stored: { network_interface: [] } });
  expect(state.default_ip_address).toBe(UNKNOWN);
});

test("a slot that is not known yet may reach someone else's controller, which leaves scsi_type open", async () => {
  const scsi = ["pvscsi", "lsilogic"].map((type, bus) => ({ bus, type, sharing: "noSharing" }));
  const planFor = (slot) => plan({ disk: [boot, { label: "data", size: 1, slot }] }, { notes: { scsi } });
  const [open, final] = await Promise.all([UNKNOWN, "1:0"].map(planFor));
  expect([open.state.scsi_type, final.state.scsi_type, final.said]).toEqual([UNKNOWN, UNKNOWN, []]);
});

describe("restarts", () => {
  test.each([
    ["guest_id", { guest_id: "rhel9_64Guest" }],
    ["firmware", { firmware: "efi" }],
    ["num_cpus", { num_cpus: 4 }],
    ["num_cpus", { num_cpus: 1 }, HOT],
    ["memory", { memory: 2048 }, HOT],
    ["memory", { memory: 4100 }, { ...HOT, notes: { hotAdd: { limit: 65536, step: 128 } } }],
    ["num_cpus", { num_cpus: 4, cpu_hot_add_enabled: true }],
    ["num_cores_per_socket", { num_cpus: 3 }, { ...HOT, stored: { num_cores_per_socket: 2 } }],
    ["num_cpus", { num_cpus: 1 }, { both: { cpu_hot_remove_enabled: true } }],
    ["extra_config", {}, { stored: { extra_config: { a: "1" } } }],
    ["sata_controller_count", { disk: [boot, { label: "s", size: 1, controller_type: "sata" }] }],
    ["disk[1]", { disk: [boot, { label: "i", size: 1, controller_type: "ide" }] }],
    [
      "disk[0].size",
      { disk: [{ ...boot, size: 3, disk_mode: "independent_nonpersistent" }] },
      withDisk({ disk_mode: "independent_nonpersistent" }),
    ],
    ["network_interface[0]", { network_interface: [card("a", { adapter_type: "e1000e" })] }, NO_TOOLS],
    [
      "host_system_id",
      { host_system_id: "host-2" },
      { both: { pci_device_id: ["0000:af:00.0"], host_system_id: "host-1" } },
    ],
    [
      "clone[0].customize",
      customized({}, { host_name: "new" }),
      { stored: customized(), provider: { on_customize_change: "recustomize" } },
    ],
    ["memory", { memory: 8192, allow_restart: true }, { provider: { allow_restart: false } }],
  ])("%s is announced (%#)", async (cause, edit, options) => {
    const { state, said } = await plan(edit, options);
    expect(state.reboot_required).toBe(true);
    expect(said).toEqual([expect.stringContaining('warning: VM "web" will restart: Changing ')]);
    expect(said[0]).toContain(cause);
  });

  test.each([
    ["name and notes", { name: "new", annotation: "x" }],
    ["allocation", { cpu_limit: 1000, memory_share_level: "high" }],
    ["boot delay and clock", { boot_delay: 5, sync_time_with_host_periodically: true }],
    ["hot-add", { num_cpus: 4, memory: 8192 }, HOT],
    ["placement", { folder: "a", resource_pool_id: "resgroup-2", datastore_id: "datastore-2" }],
    [
      "removed inherited arguments",
      { annotation: "x" },
      { stored: { firmware: "efi", hv_mode: "hvAuto", num_cores_per_socket: 0 } },
    ],
    ["a VM that is off", { memory: 8192, allow_restart: false }, { stored: { power_state: "off" } }],
    ["a new card with no Tools", { network_interface: [card("a"), card(UNKNOWN)] }, NO_TOOLS],
  ])("%s needs none", async (_, edit, options) => {
    const { state, said, requiresReplace } = await plan(edit, options);
    expect([state.reboot_required, said, requiresReplace]).toEqual([false, [], []]);
  });

  test.each([
    { memory: UNKNOWN },
    { extra_config: { a: UNKNOWN } },
    { disk: UNKNOWN },
    { cdrom: UNKNOWN },
    { storage_policy_id: UNKNOWN },
    { network_interface: [card(UNKNOWN, { use_static_mac: true, mac_address: UNKNOWN }), card("b")] },
    { cloud_init: [{ user_data: UNKNOWN }], cloud_init_reboot_required: true },
    { name: UNKNOWN, firmware: UNKNOWN },
  ])("it is unknown when its cause is (%#)", async (edit) => {
    const { state, said } = await plan({ ...edit, allow_restart: false });
    expect([state.reboot_required, said.filter((text) => text.includes("restart"))]).toEqual([
      UNKNOWN,
      [expect.stringMatching(/^warning: VM "web" may restart.*would then fail/)],
    ]);
  });
});

describe("replacement", () => {
  const from = (more, provider) => ({ stored: cloned(more), provider });

  test.each([
    ["a new template", cloned({ template_uuid: "t2" }), from()],
    ["linked_clone", cloned({ linked_clone: true }), from()],
    [
      "an unknown template, by the provider's default",
      cloned({ template_uuid: UNKNOWN }),
      from({}, { on_source_change: "replace" }),
    ],
    [
      "the VM's setting over the provider's",
      { ...cloned({ template_uuid: "t2" }), on_source_change: "replace_if_known" },
      from({}, { on_source_change: "keep" }),
    ],
    [
      "customization, by the provider's default",
      customized({}, { host_name: "new" }),
      { stored: customized(), provider: { on_customize_change: "replace" } },
    ],
    ["replace_trigger, even with a smaller disk", { replace_trigger: "2", disk: [{ ...boot, size: 1 }] }],
  ])("%s replaces", async (_, edit, options) => {
    const { requiresReplace, said } = await plan(edit, options);
    expect(requiresReplace).toHaveLength(1);
    expect(said).toEqual([expect.stringContaining('warning: VM "web" will be replaced')]);
  });

  test.each([
    ["a template's UUID in another case", cloned({ template_uuid: "T1" }), from()],
    ["adding the block", customized()],
    ["dropping the block", {}, from()],
    [
      "time limits",
      customized({ timeout: 30 }),
      { stored: customized(), provider: { on_customize_change: "replace" } },
    ],
    ["empty maps for null ones", cloned({ ovf_network_map: {}, ovf_storage_map: {} }), from()],
    ["a map", cloned({ ovf_network_map: { a: "b" } }), from(), /ovf_network_map does not change VM "web"/],
    ["ovf_mapping", { network_interface: [card("a", { ovf_mapping: "eth0" })] }, {}, /ovf_mapping does not change/],
    ["an unknown block", { clone: UNKNOWN }, from(), /source of VM "web" is not known yet/],
    [
      "a new template, by the provider's default",
      cloned({ template_uuid: "t2" }),
      from({}, { on_source_change: "keep" }),
      /keeps its image/,
    ],
  ])("%s does not", async (_, edit, options, warning) => {
    const { requiresReplace, said } = await plan(edit, options);
    expect(requiresReplace).toEqual([]);
    expect(said.slice(0, 1)).toEqual(warning ? [expect.stringMatching(warning)] : []);
  });
});

describe("devices", () => {
  const three = { stored: { network_interface: ["a", "b", "c"].map((network) => storedCard(network)) } };
  const fixed = { use_static_mac: true, mac_address: "00:50:56:00:00:0c" };

  test.each([
    ["by position while the count is unchanged", [card("c"), card("b"), card("a")], "abc"],
    ["by network otherwise", [card("a"), card("c")], "ac"],
    ["by static address before network", [card("a", fixed)], "c"],
    ["by position last", [card("x"), card("c")], "ac"],
    ["not at all while the network is unknown", [card("a"), card(UNKNOWN)], "a?"],
  ])("cards match %s", async (_, cards, macs) => {
    const { state } = await plan({ network_interface: cards }, three);
    expect(state.network_interface.map(({ mac_address: mac }) => (mac === UNKNOWN ? "?" : mac.at(-1))).join("")).toBe(
      macs,
    );
  });

  test("a newly attached disk is never planned as thin", async () => {
    const attached = { label: "data", unit_number: 1, attach: true, path: "data.vmdk", datastore_id: "datastore-1" };
    for (const stored of [null, {}]) {
      const { state } = await plan({ disk: [boot, attached] }, { stored });
      expect(state.disk[1]).toMatchObject({ thin_provisioned: UNKNOWN, eagerly_scrub: UNKNOWN, provisioning: UNKNOWN });
    }
  });

  test("an attached disk whose path is not known yet may be detached", async () => {
    const attached = { label: "data", unit_number: 1, attach: true, path: "data.vmdk", datastore_id: "datastore-1" };
    const stored = { disk: [storedDisk(), attached] };
    const { said } = await plan({ disk: [boot, { ...attached, path: UNKNOWN }] }, { stored });
    expect(said).toEqual([expect.stringContaining('The disk "data" of VM "web" may be detached')]);
  });

  test("a format that changed outside is a warning and no change", async () => {
    const { state, prior, said } = await plan(
      { disk: [{ ...boot, thin_provisioned: true }] },
      withDisk({ provisioning: "eager" }),
    );
    expect([state, said]).toEqual([prior, [expect.stringMatching(/^warning: .* is eager, not thin/)]]);
  });

  test("a blank VM takes the incumbent's defaults, and a clone inherits", async () => {
    const inherited = { firmware: "bios", num_cpus: 1, memory: 1024, scsi_type: "pvscsi", guest_id: "otherGuest64" };
    expect((await plan({}, { stored: null })).state).toMatchObject(inherited);
    const { state } = await plan(cloned(), { stored: null });
    expect(Object.keys(inherited).filter((name) => state[name] !== UNKNOWN)).toEqual([]);
  });
});

test.each([
  [/would restart: Changing memory/, { memory: 8192 }, { provider: { allow_restart: false } }],
  [/is suspended/, { memory: 8192 }, { stored: { power_state: "suspended" } }],
  [/cannot be shut down.*force_power_off/, { memory: 8192, force_power_off: false }, NO_TOOLS],
  [/from thin to lazy in place/, { disk: [{ ...boot, thin_provisioned: false }] }],
  [/from eager to thin in place/, { disk: [{ ...boot, enforce_format: true }] }, withDisk({ provisioning: "eager" })],
  [/both thin and eager/, { disk: [{ ...boot, thin_provisioned: true, eagerly_scrub: true }] }],
  [/label of another disk/, { disk: [boot, { ...boot, unit_number: 1 }] }],
  [/Cannot shrink.*replace_trigger, or taint.*-refresh=false/, { disk: [{ ...boot, size: 1 }] }],
  [/needs a size/, { disk: [{ label: "boot" }] }],
  [/Set scsi_controller_count to 2/, { scsi_controller_count: 1, disk: [{ ...boot, unit_number: 15 }] }],
  [/as in "1:20"/, { disk: [{ ...boot, slot: "scsi:0:1" }] }],
  [/keeps unit 7 for itself/, { disk: [{ ...boot, slot: "0:7" }] }],
  [/last unit of a scsi controller is 64/, { disk: [{ ...boot, slot: "0:65" }] }],
  [/both a slot and a unit_number/, { disk: [{ ...boot, slot: "0:1", unit_number: 1 }] }],
  [/on the slot of disk\[0\]/, { disk: [boot, { label: "twin", size: 1, slot: "0:0" }] }],
  [/size does not apply/, { disk: [{ ...boot, rdm_lun: "naa.1" }] }],
  [/cannot become a virtual disk/, {}, withDisk({ rdm_lun: "naa.1" })],
  [/Another block describes bus 1/, { scsi_controller: [{ bus_number: 1 }, { bus_number: 1 }] }],
  [/Bus 2 is not among 1/, { scsi_controller_count: 1, scsi_controller: [{ bus_number: 2 }] }],
  [/Cannot change attach/, {}, withDisk({ attach: true })],
  [
    /CD-ROM drive is at sata:0:0/,
    { disk: [boot, { label: "s", size: 1, controller_type: "sata" }], cdrom: [{ client_device: true }] },
    { stored: { sata_controller_count: 1, cdrom: [{ client_device: true, device_address: "sata:0:0" }] } },
  ],
  [/cannot be lowered/, { hardware_version: 17 }],
  [/do not divide 3 CPUs/, { num_cpus: 3, num_cores_per_socket: 2 }],
  [/Secure boot needs EFI/, { efi_secure_boot_enabled: true }],
  [/vTPM needs EFI/, { vtpm: [{}] }],
  [/vTPM needs newer hardware/, { vtpm: [{}] }, { stored: { firmware: "efi", hardware_version: 13 } }],
  [/mac_address would not be applied/, { network_interface: [card("a", { mac_address: "00:50:56:01:02:03" })] }],
  [/mac_address must be set/, { network_interface: [card("a", { use_static_mac: true })] }, { stored: null }],
  [/needs the PCI address/, { network_interface: [card("a", { adapter_type: "sriov" })] }],
  [/client_device = true, or datastore_id and path/, { cdrom: [{}] }],
  [/has no datastore/, { datastore_id: null }, { stored: null }],
  [
    /domain_admin_user and domain_admin_password must be set/,
    cloned({ customize: [{ windows_options: [{ computer_name: "w", join_domain: "d" }] }] }),
  ],
  [/needs its prefix length/, customized({ network_interface: [{ ipv4_address: "192.0.2.1" }] })],
  [/Too many customize/, customized({ network_interface: [{}, {}] })],
  [/addresses or CIDR ranges/, { ignored_guest_ips: ["192.0.2.0/33"] }],
])("a mistake is refused: %s", async (error, edit, options) => {
  const { said } = await plan(edit, options);
  expect(said.filter((text) => text.startsWith("error"))).toEqual([expect.stringMatching(error)]);
});
