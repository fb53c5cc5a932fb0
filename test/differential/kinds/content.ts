import { BOTH, TEXTS } from "../draft.ts";
import { site } from "../site.ts";
import { customization } from "./customization.ts";

export const content = {
  library(it) {
    const { dice } = it;
    const storage_backing = [dice.pick("datastore", site.datastores)];
    const login = dice.maybe("login", [{ authentication_method: "BASIC", username: "vcsp", password: "s&cret" }], 0.3);
    const publication = dice.maybe("publication", [[{ published: true, ...login }], [{ published: false }]]);
    const described = (role) => dice.at(role).some({ description: TEXTS }, 0.6);
    const library = it.resource("content_library", { name: it.name(), storage_backing, publication, ...described("") });
    const source = dice.pick("source", [
      { type: "iso", file_url: "tools.iso" },
      { file_url: "appliance.ova" },
      { type: "ovf", file_url: "appliance.ovf" },
      { source_uuid: site.vm("template").uuid },
    ]);
    const body = { name: it.name("item"), library_id: library(), ...source, ...described("item") };
    const item = it.resource("content_library_item", body);
    it.lookup("content_library", { name: library("name") }, [library]);
    it.lookup("content_library_item", { name: item("name"), library_id: library(), type: item("type") }, [item]);
    if (!publication?.[0].published) return;
    const subscription = {
      subscription_url: library("publication[0].publish_url"),
      ...login,
      ...dice.some({ "automatic_sync on_demand": BOTH }),
    };
    const mirror = { name: it.name("mirror"), storage_backing, subscription: [subscription] };
    it.resource("content_library", { ...mirror, depends_on: [item.address] }, "mirror");
  },
  specification(it) {
    const { dice } = it;
    const windows = dice.chance("windows");
    const made = it.resource("guest_os_customization", {
      name: it.name(),
      type: windows ? "Windows" : "Linux",
      spec: [customization(dice.editable, it.mark, 2, windows)],
      ...dice.editable.some({ description: TEXTS }, 0.6),
    });
    it.lookup("guest_os_customization", { name: made("name") }, [made]);
    if (it.edited) return;
    it.resource("virtual_machine", {
      name: `${it.mark}-customized`,
      resource_pool_id: site.pool,
      datastore_id: site.datastores[0],
      guest_id: windows ? "windows2019srv_64Guest" : "ubuntu64Guest",
      wait_for_guest_net_routable: false,
      disk: [{ label: "disk0", size: 1 }],
      network_interface: site.networks.slice(0, 2).map((network_id) => ({ network_id })),
      clone: [{ template_uuid: site.vm(windows ? "windows" : "linux").uuid, customization_spec: [{ id: made() }] }],
    });
  },
  snapshot(it) {
    it.resource("virtual_machine_snapshot", {
      virtual_machine_uuid: it.existingVm("a", "-disk=1GB", `-on=${it.dice.chance("on")}`).uuid,
      snapshot_name: it.name("snapshot"),
      ...it.dice.all({ description: TEXTS, "memory quiesce": BOTH }),
      ...it.dice.some({ "consolidate remove_children": BOTH }),
    });
  },
  depot(it) {
    it.resource("offline_software_depot", { location: `${site.downloads}/${it.mark}.zip` });
  },
};
