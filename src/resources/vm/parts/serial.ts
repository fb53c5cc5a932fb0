import { block, int, oneOf, string } from "../../../schema/attributes.ts";
import { sameArguments } from "../../../schema/compare.ts";
import type { Values } from "../../../schema/fields.ts";
import { isKnown } from "../../../schema/value.ts";
import type * as vim from "../../../vsphere/generated/vim.ts";
import { isA } from "../../../vsphere/index.ts";
import { extraConfigValue } from "../../../vsphere/vm/configuration.ts";
import { spelledLike } from "../../../vsphere/vm/datastore-paths.ts";
import { sameDatastorePath, splitDatastorePath } from "../../../vsphere/vm/disks.ts";
import { APPEND_TO_SERIAL_FILE } from "../../../vsphere/vm/questions.ts";
import { keepSpellings } from "../edit/inquiry.ts";
import type { Place } from "../edit/place.ts";
import type { VmRequest } from "../edit/request.ts";
import { part } from "../part.ts";

const fields = {
  unit_number: int({ doc: "Which port: 0 is COM1, or `ttyS0`.", default: 0, min: 0, max: 31 }),
  service_uri: string({
    doc: "Connects the port to the network, as in `telnet://:7001`.",
    conflicts: ["datastore_id", "path"],
  }),
  direction: oneOf(["server", "client"], {
    doc: "Whether the host listens at `service_uri`, or connects to it.",
    default: "server",
  }),
  proxy_uri: string({ doc: "Serial port concentrator to go through.", needs: ["service_uri"] }),
  datastore_id: string({ doc: "Datastore of the file that takes the port's output.", needs: ["path"] }),
  path: string({
    doc: "Path of that file, to which each start appends.",
    privilegesIf: { "a start asks what to do with the file": ["VirtualMachine.Interact.AnswerQuestion"] },
    needs: ["datastore_id"],
    same: sameDatastorePath,
  }),
};
type Port = Values<typeof fields>;

const serialBlock = block({
  doc: "A serial port. Ports that no block has declared are left alone. A change restarts the VM.",
  change: "restart",
  max: 32,
  fields,
});

function portAt(devices: readonly vim.VirtualDevice[], unit: number): vim.VirtualSerialPort | undefined {
  const ports = devices.filter((device) => isA(device, "VirtualSerialPort")) as vim.VirtualSerialPort[];
  return ports.find(({ unitNumber }) => unitNumber === unit);
}

function describe({ backing, unitNumber = 0 }: vim.VirtualSerialPort): Port {
  const network = backing && isA(backing, "VirtualSerialPortURIBackingInfo") ? backing : undefined;
  const file = backing && isA(backing, "VirtualSerialPortFileBackingInfo") ? backing : undefined;
  return {
    unit_number: unitNumber,
    service_uri: network?.serviceURI ?? "",
    direction: network?.direction === "client" ? "client" : "server",
    proxy_uri: network?.proxyURI ?? "",
    datastore_id: file?.datastore?.value ?? "",
    path: splitDatastorePath(file?.fileName ?? "").path,
  };
}

function backingOf(port: Port, found: Place): vim.VirtualSerialPort["backing"] {
  const { service_uri: serviceURI, direction, proxy_uri: proxy } = port;
  if (serviceURI)
    return { _type: "VirtualSerialPortURIBackingInfo", serviceURI, direction, proxyURI: proxy || undefined };
  const datastore = found.datastores.get(port.datastore_id ?? "");
  const fileName = `[${datastore?.name}] ${found.spellings.reported(port.datastore_id, port.path ?? "")}`;
  return { _type: "VirtualSerialPortFileBackingInfo", fileName, datastore: datastore?.ref };
}

/** Otherwise every start but the first stalls on a question about the file. */
function appendAtEachStart(request: VmRequest): void {
  const { key } = APPEND_TO_SERIAL_FILE;
  const isWritten = request.spec.extraConfig?.some((it) => it.key.toLowerCase() === key);
  if (!isWritten && !extraConfigValue(request.vm.config, key)) request.set({ extraConfig: [APPEND_TO_SERIAL_FILE] });
}

export const serialPorts = part({
  fields: { serial_port: serialBlock },
  validate({ serial_port: ports }, report) {
    if (!isKnown(ports)) return;
    for (const [index, port] of ports.entries()) {
      const refuse = (detail: string): void =>
        report.error(`Invalid serial_port[${index}]`, detail, ["serial_port", index]);
      const unit = port.unit_number ?? 0;
      if (!port.service_uri && !port.path) refuse("Set either service_uri, or datastore_id and path.");
      else if (port.direction === "client" && !port.service_uri) refuse("direction needs service_uri. Remove it.");
      if (isKnown(unit) && ports.slice(0, index).some((other) => (other.unit_number ?? 0) === unit))
        refuse(`Another port has unit_number ${unit}. Give each its own.`);
    }
  },
  plan: ({ planned, prior }, context) => keepSpellings(planned.serial_port, prior?.serial_port ?? [], context),
  async observe({ devices }, like, { vc, isBaseline }) {
    const observed = like.serial_port.flatMap((port) => {
      const live = portAt(devices, port.unit_number);
      return live ? spelledLike(vc, describe(live), port, isBaseline ? "different" : "same") : [];
    });
    return { serial_port: await Promise.all(observed) };
  },
  write(edit, request) {
    const { devices: edits } = request;
    const [wanted, stored] = [edit.wanted.serial_port, edit.prior?.serial_port ?? []];
    for (const { unit_number: unit } of stored) {
      const live = portAt(edits.devices, unit);
      if (live && !wanted.some((port) => port.unit_number === unit)) edits.remove(live);
    }
    const controllerKey = edits.devices.find((device) => isA(device, "VirtualSIOController"))?.key;
    for (const port of wanted.filter((it) => !stored.some((other) => sameArguments(fields, it, other)))) {
      const { unit_number: unitNumber } = port;
      const live = portAt(edits.devices, unitNumber);
      const path = port.path && edit.found.spellings.reported(port.datastore_id, port.path);
      if (live && sameArguments(fields, { ...port, path }, describe(live))) continue;
      const connectable = { startConnected: true, connected: false, allowGuestControl: true };
      const settings = { backing: backingOf(port, edit.found), connectable };
      if (port.path) appendAtEachStart(request);
      if (live) edits.edit({ ...live, ...settings });
      else edits.add({ _type: "VirtualSerialPort", controllerKey, unitNumber, yieldOnPoll: true, ...settings });
    }
  },
});
