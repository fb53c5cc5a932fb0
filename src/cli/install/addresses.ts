/** Every address that a configuration may know the provider by. OpenTofu does not look under Terraform's host. */
export const ADDRESSES: readonly string[] = ["registry.terraform.io", "registry.opentofu.org"].flatMap((host) =>
  ["hashicorp", "vmware"].map((namespace) => `${host}/${namespace}/vsphere`),
);

/** Whether a `source`, with or without its host, is one of those addresses. */
export function isOurSource(source: string): boolean {
  const suffix = `/${source.toLowerCase()}`;
  return ADDRESSES.some((address) => `/${address}`.endsWith(suffix));
}
