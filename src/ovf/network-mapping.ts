import { quoted } from "./error.ts";

/** `Target` is whatever stands for a vSphere network: an id, or a value not known until apply. */
export interface MappingRequest<Target> {
  /** The appliance's networks, in order. */
  readonly networks: readonly string[];
  /** `ovf_network_map` */
  readonly map: Readonly<Record<string, Target>>;
  /** The `network_interface` blocks. */
  readonly interfaces: readonly { readonly network: Target; readonly ovfMapping?: string | undefined }[];
}

export interface MappingProblem {
  /** What to blame: a key of the map, the index of an interface or, if neither, the map as a whole. */
  readonly mapKey?: string;
  readonly interfaceIndex?: number;
  readonly message: string;
}

export interface NetworkMapping<Target> {
  /** By the appliance's network name. Complete unless there is an error, or no network was given at all. */
  readonly mapping: Map<string, Target>;
  readonly warnings: MappingProblem[];
  readonly errors: MappingProblem[];
}

/**
 * Gives each of an appliance's networks a target. The server ignores a name that it does not know and looks for a
 * standard port group instead, which fails on hosts that have none. So only real names are sent, and all of them.
 */
export function mapNetworks<Target>({ networks, map, interfaces }: MappingRequest<Target>): NetworkMapping<Target> {
  const mapping = new Map<string, Target>();
  const warnings: MappingProblem[] = [];
  const errors: MappingProblem[] = [];
  const unmapped = (): string[] => networks.filter((name) => !mapping.has(name));
  const offer = (name: string | undefined, target: Target): void => {
    if (name !== undefined && !mapping.has(name)) mapping.set(name, target);
  };
  const noSuchNetwork = (name: string): string =>
    `The appliance has no network named ${quoted([name])}. Its networks are: ${quoted(networks)}.`;

  const positional: Target[] = [];
  for (const [interfaceIndex, { network, ovfMapping }] of interfaces.entries()) {
    if (ovfMapping && networks.includes(ovfMapping)) {
      offer(ovfMapping, network);
      continue;
    }
    positional.push(network);
    if (!ovfMapping) continue;
    warnings.push({ interfaceIndex, message: `${noSuchNetwork(ovfMapping)} You can remove this ovf_mapping.` });
  }
  for (const network of positional) offer(unmapped()[0], network);

  const strays = Object.entries(map).filter(([name]) => !networks.includes(name));
  for (const [name, target] of Object.entries(map)) if (networks.includes(name)) offer(name, target);

  // With interfaces declared, the appliance's further cards are removed before power-on: any network will do.
  const [firstInterface] = interfaces;
  if (firstInterface) for (const name of unmapped()) offer(name, firstInterface.network);

  const left = unmapped();
  const ambiguous = left.length > 0 && new Set(strays.map(([, target]) => target)).size > 1;
  for (const [mapKey, target] of strays) {
    if (ambiguous) {
      errors.push({ mapKey, message: `${noSuchNetwork(mapKey)} Rename the key: nothing maps ${quoted(left)}.` });
      continue;
    }
    for (const name of left) offer(name, target);
    const outcome = left.length > 0 ? `The entry is used for ${quoted(left)}.` : "The entry is not used.";
    warnings.push({ mapKey, message: `${noSuchNetwork(mapKey)} ${outcome}` });
  }

  if (left.length > 0 && strays.length === 0) {
    const [first] = mapping;
    if (first) for (const name of left) offer(name, first[1]);
    const outcome = first
      ? `the network given for ${quoted([first[0]])} is used`
      : "the server picks a standard port group, and fails if the host has none";
    warnings.push({
      message: `Nothing maps ${quoted(left)}, so ${outcome}. Add to ovf_network_map, or add network_interface blocks.`,
    });
  }
  return { mapping, warnings, errors };
}
