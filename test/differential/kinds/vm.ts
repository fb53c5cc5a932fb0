import { BOTH, shares, TEXTS } from "../draft.ts";
import { APPLIANCE, site } from "../site.ts";
import { customization } from "./customization.ts";

const THIN = { thin_provisioned: true };
const LAZY = { thin_provisioned: false };
const EAGER = { thin_provisioned: false, eagerly_scrub: true };
const thinDisks = (...sizes) => sizes.map((size) => ({ size }));

/** What each image has. A configuration restates `hardware`, as the incumbent needs, unless it tries inheriting. */
const IMAGES = {
  linux: { uuid: site.vm("linux").uuid, guest: "ubuntu64Guest", disks: thinDisks(1), hardware: {} },
  windows: { uuid: site.vm("windows").uuid, guest: "windows2019srv_64Guest", disks: thinDisks(1), hardware: {} },
  golden: {
    uuid: site.vm("golden").uuid,
    guest: "rhel9_64Guest",
    disks: [{ size: 1 }, { size: 2, ...LAZY }],
    hardware: { num_cpus: 2, memory: 2048, firmware: "efi", scsi_type: "lsilogic-sas" },
  },
  base: { uuid: site.vm("base").uuid, guest: "debian11_64Guest", disks: thinDisks(2), hardware: {} },
  libraryTemplate: { uuid: site.item("ubuntu"), guest: "ubuntu64Guest", disks: thinDisks(1), hardware: {} },
  appliance: {
    uuid: site.item("appliance"),
    guest: "ubuntu64Guest",
    disks: thinDisks(...APPLIANCE.disks.map(({ capacity }) => capacity)),
    hardware: { num_cpus: 2, memory: 2048, scsi_type: "lsilogic" },
  },
};

function settings(dice) {
  const cpus = dice.maybe("cpus", [2, 4, 8]);
  return {
    ...(cpus && { num_cpus: cpus, ...dice.some({ num_cores_per_socket: [1, 2] }) }),
    ...dice.some({
      memory: [512, 2048, 4096],
      annotation: TEXTS,
      extra_config: [{}, { "guestinfo.role": "web" }, { "guestinfo.role": 'a <b> & "c"', "Mixed.Case": "TRUE" }],
    }),
    ...dice.some(
      {
        [`boot_retry_enabled cpu_hot_add_enabled cpu_hot_remove_enabled memory_hot_add_enabled enable_disk_uuid
          cpu_performance_counters_enabled enable_logging nested_hv_enabled extra_config_reboot_required
          force_power_off run_tools_scripts_after_power_on run_tools_scripts_after_resume
          run_tools_scripts_before_guest_reboot run_tools_scripts_before_guest_shutdown
          run_tools_scripts_before_guest_standby sync_time_with_host`]: BOTH,
        boot_delay: [0, 5000],
        boot_retry_delay: [5000],
        "cpu_limit memory_limit": [-1, 8192],
        "cpu_reservation memory_reservation": [0, 256],
        ept_rvi_mode: ["automatic", "on", "off"],
        hv_mode: ["hvAuto", "hvOn", "hvOff"],
        latency_sensitivity: ["low", "normal"],
        swap_placement_policy: ["inherit", "vmDirectory", "hostLocal"],
        tools_upgrade_policy: ["manual", "upgradeAtPowerCycle"],
        ignored_guest_ips: [[], ["172.17.0.0/16"]],
        shutdown_wait_timeout: [1, 5],
        sync_time_with_host_periodically: [false],
      },
      0.12,
    ),
    ...shares(dice, "cpu_share_level", "cpu_share_count"),
    ...shares(dice, "memory_share_level", "memory_share_count"),
  };
}

function cards(it, count, mappings = []) {
  const added = it.dice.edit && it.dice.chance("adds a card", 0.3) ? 1 : 0;
  return it.dice.list("cards", [count + added], (dice, index) => {
    const hex = (number) => (number % 256).toString(16).padStart(2, "0");
    const mac = `00:50:56:1${index}:${hex(it.seed >> 8)}:${hex(it.seed)}`;
    return {
      network_id: dice.editable.pick("network", site.networks),
      ovf_mapping: mappings[index],
      ...dice.some({ adapter_type: ["vmxnet3", "e1000", "e1000e"] }),
      ...dice.editable.some({ bandwidth_limit: [-1, 1000], bandwidth_reservation: [0, 10] }, 0.1),
      ...(dice.chance("shares", 0.3) && shares(dice.editable, "bandwidth_share_level", "bandwidth_share_count")),
      ...(dice.chance("static", 0.2) && { use_static_mac: true, mac_address: mac }),
    };
  });
}

/** The source's disks, and then new ones on any bus. */
function storage(it, inherited, { grows, placed }) {
  const { dice } = it;
  const counts = dice.some({ scsi_controller_count: [1, 2, 4], "sata_controller_count nvme_controller_count": [1, 2] });
  const free = [
    ...[3, 6, 7, 14, 15, 22, 45]
      .filter((unit) => unit < 15 * (counts.scsi_controller_count ?? 1))
      .map((unit) => [unit]),
    ...(counts.sata_controller_count ? [[1, "sata"]] : []),
    ...(counts.nvme_controller_count ? [[0, "nvme"]] : []),
  ];
  const slots = free.filter((slot) => dice.editable.chance(`slot ${slot}`, 0.25));
  const fresh = slots.map(([unit_number, controller_type]) => {
    const own = dice.at(`disk ${controller_type} ${unit_number}`);
    return {
      unit_number,
      controller_type,
      size: own.pick("size", [1, 3]),
      ...own.maybe("format", [THIN, LAZY, EAGER]),
      ...own.some({ disk_mode: ["persistent", "independent_persistent"], "keep_on_remove write_through": BOTH }, 0.15),
      ...(placed && own.some({ datastore_id: site.datastores, storage_policy_id: [site.policy] }, 0.15)),
    };
  });
  const first = inherited.map((disk, index) => ({ ...disk, ...(index > 0 && { unit_number: index }) }));
  const style = dice.pick("labels", ["disk", "disk", "data é ", "Volume "]);
  const disk = [...first, ...fresh].map((each) => {
    const slot = `${each.controller_type ?? ""}${each.unit_number ?? 0}`;
    const own = dice.at(`disk ${slot}`);
    const growth = own.maybe("growth", [1], 0.3) ?? 0;
    const later = dice.edit && own.chance("grows later", 0.3) ? 2 : 0;
    return {
      label: `${style}${slot}`,
      ...each,
      size: each.size + (grows ? growth + later : 0),
      ...own.editable.some({ io_limit: [-1, 500], io_reservation: [0, 50] }, 0.1),
      ...(own.chance("shares", 0.3) && shares(own.editable, "io_share_level", "io_share_count")),
    };
  });
  return { ...counts, disk };
}

function placement({ dice }, { needsHost, allowsPod }) {
  return {
    resource_pool_id: dice.editable.pick("pool", [site.pool, site.pool, site.childPool]),
    ...(allowsPod && dice.chance("pod", 0.08)
      ? { datastore_cluster_id: site.pod }
      : {
          datastore_id: dice.pick("datastore", site.datastores),
          ...dice.some({ storage_policy_id: [site.policy] }, 0.1),
        }),
    ...dice.editable.some({ folder: [...site.folders, "", "/team/"] }),
    ...dice.some({ host_system_id: site.hosts }, needsHost ? 1 : 0.3),
  };
}

function extras(dice, efi) {
  const iso = { datastore_id: site.datastores[0], path: "tools.iso" };
  return {
    ...dice.some({ cdrom: [[{ client_device: true }], [iso], [iso, { client_device: true }]] }, 0.25),
    ...dice.some(
      {
        hardware_version: [15, 19],
        replace_trigger: ["", "one"],
        video_card: [[{ num_displays: 2, total_video_memory: 16 }]],
      },
      0.12,
    ),
    ...(efi && dice.some({ efi_secure_boot_enabled: BOTH })),
    ...(efi && dice.maybe("tpm", [{ hardware_version: 19, vtpm: [{ version: "2.0" }] }], 0.15)),
  };
}

function declare(it, source, { disks, count, mappings, grows = true, ...needs }) {
  const place = placement(it, needs);
  const vm = it.resource("virtual_machine", {
    name: it.name("", it.dice.chance("renamed", 0.3) ? it.dice.editable : it.dice),
    ...place,
    ...source,
    ...settings(it.dice.editable),
    ...extras(it.dice, source.firmware === "efi"),
    ...it.labels(),
    ...(disks && storage(it, disks, { grows, placed: !place.datastore_cluster_id })),
    network_interface: cards(it, count, mappings),
  });
  if (it.dice.chance("looked up", 0.3)) {
    const scans = it.dice.some({ "scsi_controller_scan_count sata_controller_scan_count": [2, 4] });
    it.lookup("virtual_machine", { ...it.dice.pick("by", [{ uuid: vm() }, { moid: vm("moid") }]), ...scans }, [vm]);
  }
}

const cardCount = ({ dice }) => dice.pick("card count", [1, 1, 2, 2, 3, 5]);
const restated = ({ dice }, image) => ({ guest_id: image.guest, ...(dice.chance("restates", 0.9) && image.hardware) });
const properties = ({ dice }) =>
  dice.editable.some({ vapp: [[{ properties: { hostname: "a & b" } }], [{ properties: { hostname: "c" } }]] }, 0.6);

function cloneOf(it, image, { linked = false, more } = {}) {
  const { dice } = it;
  // The incumbent sends a mapping for each card of a library's appliance, and vCenter refuses two without a name.
  const mappings = image === IMAGES.appliance ? APPLIANCE.networks : undefined;
  const count = mappings ? dice.pick("card count", [1, 2, 3]) : cardCount(it);
  const customize = dice.chance("customized", 0.7) && [
    customization(dice.at("customize"), it.mark, count, image === IMAGES.windows),
  ];
  const clone = { template_uuid: image.uuid, ...(linked && { linked_clone: true }), ...(customize && { customize }) };
  // The incumbent would wait for minutes on a guest that was given no route.
  const wait = customize && { wait_for_guest_net_routable: false };
  const source = { ...restated(it, image), clone: [clone], ...wait, ...more };
  declare(it, source, { disks: image.disks, count, mappings, grows: !linked, allowsPod: !image.uuid.includes("item") });
}

export const vms = {
  blank(it) {
    const source = {
      guest_id: it.dice.pick("guest", ["ubuntu64Guest", "otherGuest64", "windows2019srv_64Guest"]),
      ...it.dice.some({ firmware: ["bios", "efi"], scsi_type: ["pvscsi", "lsilogic", "lsilogic-sas"] }, 0.5),
    };
    const disks = [{ size: 1, ...it.dice.maybe("format", [THIN, LAZY, EAGER]) }];
    declare(it, source, { disks, count: cardCount(it), allowsPod: true });
  },
  linuxClone: (it) => cloneOf(it, it.dice.pick("image", [IMAGES.linux, IMAGES.golden])),
  windowsClone: (it) => cloneOf(it, IMAGES.windows),
  linkedClone: (it) => cloneOf(it, IMAGES.base, { linked: true }),
  libraryTemplate: (it) => cloneOf(it, IMAGES.libraryTemplate),
  libraryAppliance: (it) => cloneOf(it, IMAGES.appliance, { more: properties(it) }),
  ovfFile(it) {
    const { dice } = it;
    const networks = cards(it, 2).map(({ network_id }) => network_id);
    const deploy = {
      ...dice.pick("file", [
        { local_ovf_path: "appliance.ova" },
        { local_ovf_path: "appliance.ovf" },
        { remote_ovf_url: `${site.downloads}/appliance.ova` },
      ]),
      ...dice.some({
        deployment_option: ["small", "large"],
        disk_provisioning: ["thin", "thick", "eagerZeroedThick"],
        enable_hidden_properties: BOTH,
        ip_allocation_policy: ["fixedPolicy"],
        ip_protocol: ["IPv4"],
      }),
    };
    // An edit of the map would replace the incumbent's VM, so only a configuration that is never edited has one.
    if (!it.edited) deploy.ovf_network_map = { Front: networks[0], "Back end": networks[1] };
    const source = { datacenter_id: site.datacenter, ...restated(it, IMAGES.appliance), ovf_deploy: [deploy] };
    declare(it, { ...source, ...properties(it) }, { count: 2, needsHost: true });
  },
};
