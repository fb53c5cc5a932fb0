import { bool, oneOf, string } from "../../schema/attributes.ts";
import type { Values } from "../../schema/fields.ts";
import { withWriteOnly } from "../../schema/write-only.ts";
import { labelFields } from "../inventory/tags-and-attributes.ts";
import { notBlank } from "../shared/checks.ts";
import { servicesBlock } from "./ntp.ts";

const plainFields = {
  hostname: string({ doc: "The name or address by which vCenter reaches the host.", required: true, check: notBlank }),
  username: string({ doc: "An administrator of the host. A change reconnects it.", required: true }),
  password: string({ doc: "That user's password. A change reconnects the host.", required: true, sensitive: true }),
  thumbprint: string({
    doc: "The thumbprint of the host's certificate, unless vCenter trusts that already. A change reconnects the host.",
    nullable: true,
    same: (a, b) => a.toUpperCase() === b.toUpperCase(),
  }),
  force: bool({ doc: "Whether to take the host from another vCenter that manages it.", default: false }),
  datacenter: string({
    doc: "The id of the datacenter to add it to, outside any cluster. Another datacenter replaces it.",
    nullable: true,
    change: "may replace",
    conflicts: ["cluster"],
  }),
  cluster: string({
    doc: "The id of its cluster. Without it, the host stays where it is. Leaving a cluster goes through maintenance mode.",
    privileges: ["Host.Inventory.AddHostToCluster"],
    privilegesIf: {
      "the host is moved": ["Host.Inventory.MoveHost", "Host.Inventory.EditCluster", "Host.Config.Maintenance"],
    },
    sparesPrivileges: ["Host.Inventory.AddStandaloneHost"],
    inherited: true,
  }),
  cluster_managed: bool({
    doc: "Whether a `vsphere_compute_cluster` decides its cluster, which leaves `cluster` empty.",
    nullable: true,
    conflicts: ["cluster"],
  }),
  license: string({
    doc: "A licence key that vCenter holds. Without it, the host keeps the one that it has.",
    privileges: ["Global.Licenses"],
    inherited: true,
    sensitive: true,
  }),
  connected: bool({ doc: "Whether vCenter is connected to it. Its settings apply only while it is.", default: true }),
  maintenance: bool({
    doc: "Whether it is in maintenance mode.",
    privileges: ["Host.Config.Maintenance"],
    default: false,
  }),
  lockdown: oneOf(["disabled", "normal", "strict"], {
    doc: "Whether it refuses direct logins: `normal` leaves its console open, and `strict` does not.",
    privileges: ["Host.Config.Settings"],
    vital: true,
    default: "disabled",
  }),
  services: servicesBlock,
  ...labelFields,
};

export const hostFields = withWriteOnly(plainFields, "password", "license");

export type Host = Values<typeof hostFields>;
