// Every device but disks and their controllers.
import { datastoreName, datastores, hosts, isoItems, networks } from "../inventory.ts";
import { STAYS } from "../trial.ts";

/** A property of the VM's first device of a type. */
const device = (type, path) => (vm) => path.split(".").reduce((it, key) => it?.[key], vm.devices(type)[0]);
/** A block that stands for one device. */
const presence = (type, element) => ({
  at: (vm) => vm.devices(type).length,
  values: [[element]],
  shows: () => 1,
  cleared: 0,
});

const PASSTHROUGH = { host_system_id: hosts[0], memory_reservation_locked_to_max: true };
const TPM = { firmware: "efi", hardware_version: 19 };
const TIMERS = { hardware_version: 17 };
const URI = "telnet://:7001";
const CARD_TYPES = { e1000: "VirtualE1000", e1000e: "VirtualE1000e", vmxnet3: "VirtualVmxnet3" };
const MACS = ["00:50:56:00:00:01", "00:50:56:00:00:02"];

const card = (more) => ({ network_interface: [{ network_id: networks[0], ...more }] });
const ofCard = (at, more) => ({ at: `cards.0.${at}`, with: card(), ...more });
const video = (more) => ({ video_card: [{ num_displays: 1, total_video_memory: 16, ...more }] });
const ofVideo = (at, more) => ({ at: device(/VideoCard/, at), with: video(), ...more });
const ofPort = (at, more) => ({ at: device(/Serial/, at), with: { serial_port: [{ service_uri: URI }] }, ...more });
const medium = (vm) => device(/Cdrom/, "backing.fileName")(vm);
const fileOn = (path) => ({ values: datastores, shows: (id) => `[${datastoreName(id)}] ${path}`, beside: { path } });
const fileAt = (values) => ({
  values,
  shows: (path) => `[LocalDS_0] ${path}`,
  beside: { datastore_id: datastores[0] },
});
const portFile = { at: device(/Serial/, "backing.fileName"), instead: { service_uri: URI } };
const ejected = { instead: { client_device: true } };

export const devices = {
  network_interface: {
    at: "networks",
    steps: [[0], [0, 1], [1], null].map((it) => it?.map((index) => ({ network_id: networks[index] })) ?? null),
    shows: (blocks) => blocks.map(({ network_id }) => network_id),
    cleared: undefined,
    does: "live live live",
  },
  "network_interface.network_id": { at: "networks.0", values: networks },
  "network_interface.adapter_type": ofCard("_typeName", { shows: (type) => CARD_TYPES[type], does: "live live live" }),
  "network_interface.use_static_mac": {
    at: ({ cards }) => cards[0].addressType === "manual",
    steps: [true, null, true],
    with: card(),
    beside: { mac_address: MACS[0] },
  },
  "network_interface.mac_address": ofCard("macAddress", { steps: MACS, with: card({ use_static_mac: true }) }),
  "network_interface.physical_function": ofCard("sriovBacking.physicalFunctionBacking.id", {
    values: ["0000:3b:00.0"],
    with: { ...card(), ...PASSTHROUGH },
    beside: { adapter_type: "sriov" },
  }),
  "network_interface.bandwidth_limit": ofCard("resourceAllocation.limit"),
  "network_interface.bandwidth_reservation": ofCard("resourceAllocation.reservation"),
  "network_interface.bandwidth_share_level": ofCard("resourceAllocation.share.level"),
  "network_interface.bandwidth_share_count": ofCard("resourceAllocation.share.shares", {
    with: card({ bandwidth_share_level: "custom" }),
  }),
  "network_interface.external_port_id": ofCard("externalId", { values: ["red", "blue"] }),
  "network_interface.connected": ofCard("connectable.connected", { values: [false, true] }),
  "network_interface.start_connected": ofCard("connectable.startConnected", { values: [false, true] }),

  cdrom: presence(/Cdrom/, { client_device: true }),
  "cdrom.client_device": {
    at: (vm) => /Remote/.test(device(/Cdrom/, "backing._typeName")(vm)),
    values: [true],
    instead: { datastore_id: datastores[0], path: "red.iso" },
  },
  "cdrom.datastore_id": { at: medium, ...fileOn("red.iso"), ...ejected },
  "cdrom.path": { at: medium, ...fileAt(["red.iso", "blue.iso"]), ...ejected },
  "cdrom.content_library_item_id": {
    at: (vm) => medium(vm)?.split("/").at(-2),
    values: isoItems,
    ...ejected,
  },

  serial_port: presence(/Serial/, { service_uri: URI }),
  "serial_port.unit_number": ofPort("unitNumber", { values: [1, 2] }),
  "serial_port.service_uri": {
    at: device(/Serial/, "backing.serviceURI"),
    values: [URI, "telnet://:7002"],
    instead: { datastore_id: datastores[0], path: "port.log" },
  },
  "serial_port.direction": ofPort("backing.direction"),
  "serial_port.proxy_uri": ofPort("backing.proxyURI", { values: ["telnet://red.test:1", "telnet://blue.test:1"] }),
  "serial_port.datastore_id": { ...portFile, ...fileOn("port.log") },
  "serial_port.path": { ...portFile, ...fileAt(["red.log", "blue.log"]) },

  video_card: ofVideo("numDisplays", {
    values: [2, 3].map((num_displays) => video({ num_displays }).video_card),
    shows: ([{ num_displays }]) => num_displays,
    cleared: STAYS,
  }),
  "video_card.num_displays": ofVideo("numDisplays"),
  "video_card.total_video_memory": ofVideo("videoRamSizeInKB", { values: [32, 64], shows: (size) => size * 1024 }),
  "video_card.graphics_3d": ofVideo("enable3DSupport", { values: [[{}]], shows: () => true }),
  "video_card.graphics_3d.renderer": ofVideo("use3dRenderer"),
  "video_card.graphics_3d.memory": ofVideo("graphicsMemorySizeInKB", {
    values: [512, 1024],
    shows: (size) => size * 1024,
  }),

  vtpm: { ...presence(/TPM/, {}), steps: [null, [{}], null], with: TPM, cleared: STAYS, does: "restarted kept" },
  watchdog: { ...presence(/WDT/, {}), with: TIMERS },
  "watchdog.run_on_boot": { at: device(/WDT/, "runOnBoot"), with: { ...TIMERS, watchdog: [{}] } },
  precision_clock: { ...presence(/PrecisionClock/, {}), with: TIMERS },
  "precision_clock.protocol": {
    at: device(/PrecisionClock/, "backing.protocol"),
    with: { ...TIMERS, precision_clock: [{}] },
  },
  pci_device_id: {
    at: (vm) => vm.devices(/PCIPassthrough/).map((it) => it.backing.id),
    values: [["0000:af:00.0"]],
    with: PASSTHROUGH,
  },
  vgpu_profiles: {
    at: (vm) => vm.devices(/PCIPassthrough/).map((it) => it.backing.vgpu),
    values: [["grid_t4-4q"], ["grid_t4-8q", "grid_t4-8q"]],
    with: PASSTHROUGH,
  },
  usb_controllers: {
    at: (vm) => vm.devices(/USB/).map((it) => (/XHCI/.test(it._typeName) ? "usb3" : "usb2")),
    values: [["usb2"], ["usb3"]],
    does: "restarted live restarted",
  },
};
