import { isDeepStrictEqual } from "node:util";
import { presumedUnchanged } from "../../../engine/plan.ts";
import { block, int, oneOf, string } from "../../../schema/attributes.ts";
import { sameField } from "../../../schema/compare.ts";
import type { Observed } from "../../../schema/fields.ts";
import { isKnown, isWhollyKnown } from "../../../schema/value.ts";
import type * as vim from "../../../vsphere/generated/vim.ts";
import { isA } from "../../../vsphere/index.ts";
import { part } from "../part.ts";

export const graphicsFields = {
  renderer: oneOf(["hardware", "software", "automatic"], { doc: "What renders 3D graphics.", inherited: true }),
  memory: int({
    doc: "Graphics memory in MiB.",
    requires: "VirtualMachineVideoCard.graphicsMemorySizeInKB",
    inherited: true,
    min: 2,
    max: 4096,
  }),
};

export const videoFields = {
  num_displays: int({ doc: "Displays that the card supports.", required: true, min: 1, max: 10, change: "restart" }),
  total_video_memory: int({ doc: "Video memory in MiB.", required: true, min: 2, max: 256, change: "restart" }),
  graphics_3d: block({ doc: "Turns on 3D graphics.", change: "restart", fields: graphicsFields }),
  key: int({ doc: "The device's key within the VM.", computed: true }),
  device_address: string({ doc: "The slot, as in `pci:0:0`.", computed: true }),
};

const videoBlock = block({
  doc: "The video card. Every VM has one; with no such block it is left as it is. A change restarts the VM.",
  change: "may restart",
  max: 1,
  fields: videoFields,
});

function videoCardOf(devices: readonly vim.VirtualDevice[]): vim.VirtualMachineVideoCard | undefined {
  return devices.find((device) => isA(device, "VirtualMachineVideoCard"));
}

export function describeVideo(devices: readonly vim.VirtualDevice[]): Observed<typeof videoFields>[] {
  const card = videoCardOf(devices);
  if (!card) return [];
  const graphics = {
    renderer: card.use3dRenderer ?? "",
    memory: Math.floor((card.graphicsMemorySizeInKB ?? 0) / 1024),
  };
  return [
    {
      num_displays: card.numDisplays ?? 1,
      total_video_memory: Math.floor((card.videoRamSizeInKB ?? 0) / 1024),
      graphics_3d: card.enable3DSupport ? [graphics] : [],
      key: card.key,
      device_address: `pci:0:${card.unitNumber ?? 0}`,
    },
  ];
}

export const video = part({
  fields: { video_card: videoBlock },
  plan({ config, planned: { video_card: card }, prior, restarts }) {
    if (!prior || (isKnown(card) && card.length === 0)) return;
    // What the block leaves out is still unknown after an import, and is no change.
    const asked = isWhollyKnown(config.video_card) ? presumedUnchanged(card, prior.video_card, () => false) : card;
    if (!sameField(videoBlock, asked, prior.video_card)) restarts.add(["video_card"], config.video_card);
  },
  observe: ({ devices }, like) => ({ video_card: like.video_card.length > 0 ? describeVideo(devices) : [] }),
  write(edit, { devices: edits }) {
    const [wanted, prior] = [edit.wanted.video_card[0], edit.prior?.video_card[0]];
    if (!wanted || isDeepStrictEqual(wanted, prior)) return;
    const card = videoCardOf(edits.devices);
    const [graphics] = wanted.graphics_3d;
    const settings = {
      numDisplays: wanted.num_displays,
      videoRamSizeInKB: wanted.total_video_memory * 1024,
      // Automatic detection overrides the two values above.
      useAutoDetect: false,
      enable3DSupport: graphics !== undefined,
      ...(graphics?.renderer && { use3dRenderer: graphics.renderer }),
      ...(graphics?.memory && { graphicsMemorySizeInKB: graphics.memory * 1024 }),
    };
    if (!card) edits.add({ _type: "VirtualMachineVideoCard", ...settings });
    else if (!isDeepStrictEqual({ ...card, ...settings }, { useAutoDetect: false, enable3DSupport: false, ...card })) {
      edits.edit({ ...card, ...settings });
    }
  },
});
