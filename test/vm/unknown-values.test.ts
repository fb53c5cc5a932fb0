import { expect } from "vitest";
import { block, clone, disk, nic, OTHER_DATASTORES, stories, TEMPLATE } from "../support/machines.ts";

/** The expression, but unknown until the apply, as when another resource yields it. */
const late = (expression) => `[${expression}][terraform_data.late.output == "" ? 1 : 0]`;
const shared = (round) =>
  `${OTHER_DATASTORES}\n${block('resource "terraform_data" "late"', `input = "round ${round}"`)}`;
const from = (source) => block("clone", `template_uuid = ${source}`);
const FIRST = TEMPLATE.split(" = ")[1];
const UNKNOWN_SOURCE = /^The source of VM .* is not known yet/;

const each = (type, list, ...lines) =>
  block(`dynamic "${type}"`, `for_each = ${late(list)}`, block("content", ...lines));
const disks = (sizes) =>
  each("disk", sizes, 'label = join("", ["disk", disk.key])', "unit_number = disk.key", "size = disk.value");
const cards = (indexes) =>
  each("network_interface", indexes, "network_id = local.sandbox.networks[network_interface.value]");
const lateSettings = (memory, datastore) => [
  clone(),
  `name = ${late('"late"')}`,
  `memory = ${late(memory)}`,
  `datastore_id = ${late(`data.vsphere_datastore.${datastore}.id`)}`,
  `extra_config = { "guestinfo.a" = ${late('"1"')} }`,
  nic(late("local.sandbox.networks[1]")),
  disk("boot", 0, late("2"), `thin_provisioned = ${late("false")}`),
  disk("data", 1, 1, `datastore_id = ${late("data.vsphere_datastore.ds2.id")}`),
];
const lateLabel = [block("disk", `label = ${late('"boot"')}`, "size = 1")];
const isMadeFrom =
  (guestId) =>
  ({ config }) =>
    expect(config.guestId).toBe(guestId);

async function setup(sandbox) {
  await sandbox.govc(..."vm.create -on=false -g rhel9_64Guest -disk 1GB next".split(" "));
  await sandbox.govc("vm.clone", "-on=false", "-vm", "template", "doomed");
  const uuidOf = async (name) => (await sandbox.vm(name)).config.uuid;
  return { next: await uuidOf("next"), doomed: await uuidOf("doomed") };
}

const NOT_ALL_KNOWN = /^The effects on .* are not all known yet/;

stories(
  "sources and unknown values",
  { setup, shared },
  {
    unknown_source: [
      { vm: [from(late(FIRST))] },
      { it: "stays when its unknown source proves the same", warns: [UNKNOWN_SOURCE] },
      {
        it: "is untouched when that proves different",
        vm: [from(late("local.next")), 'annotation = "edited"'],
        warns: [UNKNOWN_SOURCE, /will be replaced/],
        fails: /must be replaced, not updated: clone\[0\].template_uuid was not known/,
        check({ config, previous, replan }) {
          expect(config).toEqual(previous.config);
          expect(replan).toContain("must be replaced");
        },
      },
    ],
    eager: [
      { vm: [from(late(FIRST)), 'on_source_change = "replace"'] },
      { it: "is replaced over an unknown source, on request", replaced: true },
    ],
    rolled: [
      { vm: [clone()] },
      {
        it: "is replaced for a new image",
        vm: [from("local.next")],
        replaced: true,
        check: isMadeFrom("rhel9_64Guest"),
      },
      { it: "is replaced by replace_trigger", vm: [from("local.next"), 'replace_trigger = "2"'], replaced: true },
    ],
    pinned: [
      { vm: [clone(), 'on_source_change = "keep"'] },
      {
        it: "keeps its image on request",
        vm: [from("local.next"), 'on_source_change = "keep"'],
        warns: [/keeps its image/],
        check: isMadeFrom("ubuntu64Guest"),
      },
      { it: "stays when the whole block is dropped", vm: [] },
    ],
    orphan: [
      { vm: [from("local.doomed")] },
      {
        it: "is edited after its source is gone",
        before: (sandbox) =>
          sandbox.govc("vm.change", "-vm", "doomed", "-uuid", "00000000-0000-4000-8000-000000000001"),
        vm: [from("local.doomed"), nic(0, 'ovf_mapping = "eth0"')],
        check: ({ cards }) => expect(cards).toHaveLength(1),
      },
    ],
    dynamic: [
      { it: "is made from blocks that the plan cannot count", vm: [clone(), disks("[1]"), cards("[0, 1, 2]")] },
      {
        it: "is edited by them",
        vm: [clone(), disks("[2, 3]"), cards("[0, 1, 2, 0]")],
        warns: [/may restart/, NOT_ALL_KNOWN],
        check({ layout, macs, disks, previous }) {
          expect(layout).toEqual(["scsi:0:0 2 thin", "scsi:0:1 3 thin"]);
          expect([disks[0].uuid, macs]).toEqual([previous.disks[0].uuid, [...previous.macs, expect.any(String)]]);
        },
      },
      {
        it: "is left alone when they prove unchanged",
        warns: [/may restart/, NOT_ALL_KNOWN],
        check: ({ config, previous }) => expect(config).toEqual(previous.config),
      },
      {
        it: "loses no disk and no card that the plan could not name",
        vm: [clone(), disks("[2]"), cards("[0, 2]")],
        warns: [/may restart/, NOT_ALL_KNOWN, /^Deleting disk "disk1"/],
        fails: /inconsistent final plan.*planned_removals/,
        check: ({ config, previous }) => expect(config).toEqual(previous.config),
      },
    ],
    late: [
      {
        it: "is made from unknown arguments",
        vm: lateSettings("1024", "ds"),
        check: ({ layout }) => expect(layout).toEqual(["scsi:0:0 2 lazy", "scsi:0:1 1 thin"]),
      },
      {
        it: "does not restart when they prove unchanged",
        warns: [/may restart/],
        check: ({ config, previous }) => expect(config).toEqual(previous.config),
      },
      {
        it: "restarts and migrates when they do change",
        vm: lateSettings("2048", "ds1"),
        warns: [/may restart/],
        restarts: /memory/,
        check: ({ config, disks }) =>
          expect([config.hardware.memoryMB, disks.map((it) => it.datastore)]).toEqual([
            2048,
            ["LocalDS_1", "LocalDS_2"],
          ]),
      },
    ],
    late_label: [
      { vm: [disk("boot", 0, 1, "eagerly_scrub = true")] },
      {
        it: "keeps a disk whose label is unknown",
        vm: lateLabel,
        warns: [/^Deleting disk "boot".* unless a block that is not known yet/, NOT_ALL_KNOWN],
        check: ({ disks, previous }) => expect(disks).toEqual(previous.disks),
      },
    ],
  },
);
