/** Questions that need a copy of a template. */
import assert from "node:assert/strict";
import { judgePrivileges } from "../../../src/cli/doctor/privileges.ts";
import { hasName } from "../../../src/resources/shared/lookup.ts";
import { markOption } from "../../../src/resources/vm/apply/mark.ts";
import { profileOf } from "../../../src/resources/vm/edit/storage-policy.ts";
import type * as vim from "../../../src/vsphere/generated/vim.ts";
import { faultOf, sameRef } from "../../../src/vsphere/index.ts";
import { pathOf } from "../../../src/vsphere/inventory.ts";
import { listPolicies } from "../../../src/vsphere/policies.ts";
import { MINUTE_MS } from "../../../src/vsphere/repeat.ts";
import { liveCards, sameMac } from "../../../src/vsphere/vm/cards.ts";
import { rereadLiveVm } from "../../../src/vsphere/vm/live-vm.ts";
import { controllerAt } from "../../../src/vsphere/vm/slots.ts";
import type { Bench, ScratchVm } from "./bench.ts";
import { isAccepted, newCard, newDisk, type Question } from "./question.ts";

const CONFIGURING = ["VirtualMachine.Config.AdvancedConfig", "VirtualMachine.Config.Annotation"];
const GUEST_LIMIT_MS = 10 * MINUTE_MS;
/** From the fourth on, a guest finds cards in another order than their units'. */
const CARDS = 5;

/** It keeps the template's first card, if there is one, and with it a PCI slot. */
async function cloneWithCards(bench: Bench, count: number): Promise<ScratchVm> {
  const vm = await bench.clone(await bench.lab.template());
  const [first, ...others] = liveCards((await vm.read()).devices);
  const added = await Promise.all(Array.from({ length: count }, (_, index) => newCard(bench, -10 - index)));
  const replaced = first && added.shift()?.device;
  const kept = replaced ? [{ ...first, backing: replaced.backing, connectable: replaced.connectable }] : [];
  const changes = (operation: "edit" | "remove", devices: vim.VirtualDevice[]): vim.VirtualDeviceConfigSpec[] =>
    devices.map((device) => ({ operation, device }) as vim.VirtualDeviceConfigSpec);
  await vm.reconfigure({ deviceChange: [...changes("remove", others), ...changes("edit", kept), ...added] });
  return vm;
}

export const cloneQuestions: Question[] = [
  {
    text: "Does a clone that carries settings need configuration privileges on the template?",
    needs: "restricted_template",
    async ask(bench, name) {
      const template = await bench.lab.template(name);
      const { lacking } = await judgePrivileges(bench.vc, CONFIGURING, [await pathOf(bench.vc, template)]);
      assert.deepEqual(lacking, CONFIGURING, `The user must lack ${CONFIGURING.join(" and ")} on that template.`);
      try {
        await bench.clone(template, { annotation: "Scratch", extraConfig: markOption("lab") });
        return { yes: false };
      } catch (error) {
        const denial = faultOf(error, "NoPermission");
        const objects = [denial?.object, ...(denial?.missingPrivileges ?? []).map(({ entity }) => entity)];
        if (!objects.some((object) => object && sameRef(object, template))) throw error;
        await bench.clone(template);
        return { yes: true };
      }
    },
  },
  {
    text: "Does each card get the customization entry that is bound to its MAC address, though new cards have no PCI slot yet?",
    needs: "customizable",
    async ask(bench) {
      const vm = await cloneWithCards(bench, CARDS);
      // The kept card comes first and the rest by their keys, as in the provider. 192.0.2.0/24 is never routed.
      const cards = liveCards((await vm.read()).devices).map(({ macAddress }, index) => ({
        macAddress,
        ipAddress: `192.0.2.${index * 16 + 1}`,
      }));
      const spec = (isBound: boolean): vim.CustomizationSpec => ({
        identity: {
          _type: "CustomizationLinuxPrep",
          hostName: { _type: "CustomizationFixedName", name: "holdfast-lab" },
          domain: "example.com",
        },
        globalIPSettings: {},
        nicSettingMap: cards.map(({ macAddress, ipAddress }) => ({
          macAddress: isBound ? macAddress : undefined,
          adapter: { ip: { _type: "CustomizationFixedIp", ipAddress }, subnetMask: "255.255.255.240" },
        })),
      });
      const staged = await isAccepted(vm.customize(spec(true)), () => vm.customize(spec(false)));
      if (!staged.yes) return staged;
      await vm.start();
      const judge = ({ guest }: { guest?: vim.GuestInfo | undefined }): boolean | undefined => {
        const holders = cards.map(({ ipAddress }) => guest?.net?.find((nic) => nic.ipAddress?.includes(ipAddress)));
        if (holders.includes(undefined)) return undefined;
        return cards.every(({ macAddress }, index) => sameMac(macAddress, holders[index]?.macAddress));
      };
      const yes = await bench.vc.watch("VirtualMachine", vm.ref.value, ["guest"], judge, {
        signal: bench.signal,
        timeoutMs: GUEST_LIMIT_MS,
      });
      assert(yes !== undefined, "The guest did not report its addresses in time.");
      return { yes };
    },
  },
  {
    text: "Can the clone call add a disk whose policy encrypts?",
    needs: "encryption_policy",
    async ask(bench, name) {
      const [template, policies] = await Promise.all([bench.lab.template(), listPolicies(bench.vc)]);
      const profile = profileOf(policies.find(hasName(name))?.id);
      const controller = controllerAt((await rereadLiveVm(bench.vc, template)).devices, { kind: "scsi", bus: 0 });
      assert(profile && controller, "No storage policy has that name, or the template has no SCSI controller.");
      const deviceChange = [{ ...newDisk(controller.key, 1), profile }];
      const afterwards = async (): Promise<unknown> =>
        (await bench.clone(template, undefined, profile)).reconfigure({ deviceChange });
      return isAccepted(bench.clone(template, { deviceChange }, profile), afterwards);
    },
  },
  {
    text: "Does a cloud-init specification accept a DHCP entry for each card?",
    needs: "customizable",
    async ask(bench) {
      const vm = await cloneWithCards(bench, 2);
      const adapter = { ip: { _type: "CustomizationDhcpIpGenerator" } } as const;
      const nicSettingMap = liveCards((await vm.read()).devices).map(({ macAddress }) => ({ macAddress, adapter }));
      // A stored specification is fetched and sent whole, so none has to be stored for this.
      const identity = { _type: "CustomizationCloudinitPrep", metadata: '{"instance-id": "holdfast-lab"}' } as const;
      const spec = { identity, globalIPSettings: {} };
      return isAccepted(vm.customize({ ...spec, nicSettingMap }), () => vm.customize(spec));
    },
  },
];
