import { stringSet } from "../../../schema/attributes.ts";
import { isKnown, isWhollyKnown, UNKNOWN } from "../../../schema/value.ts";
import type * as vim from "../../../vsphere/generated/vim.ts";
import { part } from "../part.ts";

const TYPES: Record<string, string> = { usb2: "VirtualUSBController", usb3: "VirtualUSBXHCIController" };

const fields = {
  usb_controllers: stringSet({
    doc: "USB controllers: `usb2`, `usb3` or both. Those never listed are left alone. Removing one restarts the VM.",
    change: "may restart",
    check: (kinds) => {
      const bad = kinds.find((kind) => !Object.hasOwn(TYPES, kind));
      return bad === undefined ? undefined : `must hold "usb2" or "usb3", not ${JSON.stringify(bad)}`;
    },
  }),
};

function controllerOf<D extends vim.VirtualDevice>(devices: readonly D[], kind: string): D | undefined {
  return devices.find(({ _type }) => _type === TYPES[kind]);
}

export const usb = part({
  fields,
  plan({ planned: { usb_controllers: kinds }, prior, restarts }) {
    const dropped = prior?.usb_controllers?.some((kind) => !isKnown(kinds) || !kinds?.includes(kind));
    if (dropped) restarts.add(["usb_controllers"], isWhollyKnown(kinds) || UNKNOWN);
  },
  needsPowerOff: () => [],
  observe: ({ devices }, like) => ({
    usb_controllers: like.usb_controllers?.filter((kind) => controllerOf(devices, kind)),
  }),
  write({ wanted, prior }, { devices: edits }) {
    const [kinds, stored] = [wanted.usb_controllers ?? [], prior?.usb_controllers ?? []];
    for (const kind of stored.filter((it) => !kinds.includes(it))) {
      const live = controllerOf(edits.devices, kind);
      if (live) edits.remove(live);
    }
    for (const kind of kinds.filter((it) => !stored.includes(it) && !controllerOf(edits.devices, it))) {
      if (kind === "usb2") edits.add({ _type: "VirtualUSBController", busNumber: 0, ehciEnabled: true });
      else edits.add({ _type: "VirtualUSBXHCIController", busNumber: 0 });
    }
  },
});
