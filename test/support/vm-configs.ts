// Parts of a VM's configuration, in the form that both drivers take.

export const nics = (lab, count) => lab.networks.slice(0, count).map((network_id) => ({ network_id }));

export const disk = (unit, size, more) => ({ label: `disk${unit}`, unit_number: unit, size, ...more });

export function smallClone(lab, name, more) {
  const clone = [{ template_uuid: lab.template }];
  return { name, ...lab.placement, num_cpus: 1, disk: [disk(0, 1)], network_interface: nics(lab, 1), clone, ...more };
}

/** A `clone` block that gives the first card this address in 192.0.2.0/24. */
export function customizedClone(lab, ipv4_address) {
  const customize = {
    linux_options: [{ host_name: "guest", domain: "example.test" }],
    network_interface: [{ ipv4_address, ipv4_netmask: 24 }],
    ipv4_gateway: "192.0.2.1",
  };
  return [{ template_uuid: lab.template, customize: [customize] }];
}
