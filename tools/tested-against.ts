/** What each type's tests run against. None has been run against a real vCenter. */
export const WITNESSES = {
  vcsim: "VMware's simulator, as it is.",
  sandbox: "The simulator with Holdfast's additions, which follow VMware's API reference.",
  recorded: "Only a comparison with the requests that `vmware/vsphere` sends.",
};

export type Witness = keyof typeof WITNESSES;

export const testedAgainst: Record<"resources" | "data-sources" | "lists" | "actions", Record<string, Witness>> = {
  resources: {
    vsphere_alarm: "sandbox",
    vsphere_entity_permissions: "sandbox",
    vsphere_license: "sandbox",
    vsphere_namespace: "sandbox",
    vsphere_role: "sandbox",
    vsphere_supervisor: "sandbox",
    vsphere_supervisor_v2: "sandbox",
    vsphere_virtual_machine_class: "vcsim",
    vsphere_zone: "vcsim",
  },
  lists: { vsphere_virtual_machine: "sandbox" },
  actions: {
    vsphere_virtual_machine_power: "sandbox",
    vsphere_virtual_machine_reboot_guest: "sandbox",
    vsphere_virtual_machine_revert_snapshot: "sandbox",
    vsphere_virtual_machine_take_snapshot: "sandbox",
  },
  "data-sources": {
    vsphere_virtual_machines: "sandbox",
    vsphere_alarm: "sandbox",
    vsphere_dynamic: "vcsim",
    vsphere_license: "vcsim",
    vsphere_namespace: "sandbox",
    vsphere_role: "vcsim",
    vsphere_zone: "vcsim",
  },
};
