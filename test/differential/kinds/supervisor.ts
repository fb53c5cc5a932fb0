import { TEXTS } from "../draft.ts";
import { site } from "../site.ts";

function ownCluster(it) {
  it.setup.push(["cluster.create", it.mark]);
  return `«/DC0/host/${it.mark}»`;
}

function machineClass(it) {
  const dice = it.dice.editable;
  return it.resource("virtual_machine_class", {
    name: it.mark,
    ...dice.all({ cpus: [2, 4], memory: [2048, 8192] }),
    ...dice.some({ "cpu_reservation memory_reservation": [0, 50] }),
    ...it.dice.maybe("gpu", [{ memory_reservation: 100, vgpu_devices: ["grid_a100-8c"] }], 0.3),
  });
}

export const supervisor = {
  machineClass,
  zone(it) {
    const made = it.resource("zone", {
      name: it.mark,
      ...it.dice.some({ description: TEXTS }, 0.6),
      ...it.dice.editable.some({ cluster_ids: [[], [ownCluster(it)]] }, 0.8),
    });
    it.lookup("zone", { name: made("name") }, [made]);
  },
  configurationProfile(it) {
    const cluster_id = ownCluster(it);
    const host = it.host("reference", { cluster: cluster_id });
    const made = it.resource("configuration_profile", { cluster_id, reference_host_id: host() });
    it.lookup("configuration_profile", { cluster_id }, [made]);
  },
  namespace(it) {
    const { dice } = it;
    const edge = {
      lb_address_range: [{ address: "203.0.113.10", count: 32 }],
      foundation: [{ deployment_target: [{ availability: "SINGLE_NODE" }] }],
    };
    const api = { security: [{ certificate_dns_names: ["kube.example.test"] }] };
    const made = it.resource("supervisor_v2", {
      name: it.mark,
      cluster: ownCluster(it),
      control_plane: [
        {
          network: [{ backing: [{ network: site.networks[0] }] }],
          ...dice.some({ size: ["SMALL"], storage_policy: [site.policy] }, 0.6),
        },
      ],
      workloads: [
        { network: [{ vsphere: [{ dvpg: site.networks[1] }] }], edge: [edge], kube_api_server_options: [api] },
      ],
    });
    const vm_service = [
      { vm_classes: [machineClass(it)()], ...dice.some({ content_libraries: [[site.library]] }, 0.5) },
    ];
    const namespace = it.resource("namespace", {
      name: it.mark,
      supervisor: made(),
      ...dice.editable.some({ storage_policies: [[site.policy]], vm_service: [vm_service] }, 0.6),
    });
    it.lookup("namespace", { name: namespace("name") }, [namespace]);
  },
};
