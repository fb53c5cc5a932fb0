import { Engine } from "./engine/engine.ts";
import type { Log, ProviderServer } from "./engine/server.ts";
import { configure, providerFields } from "./provider-settings.ts";
import * as access from "./resources/access/index.ts";
import * as actions from "./resources/actions/index.ts";
import * as cluster from "./resources/cluster/index.ts";
import * as compute from "./resources/compute/index.ts";
import * as content from "./resources/content/index.ts";
import type { Domain, Env } from "./resources/define.ts";
import { guarded } from "./resources/gate/guarded.ts";
import * as guest from "./resources/guest/index.ts";
import * as host from "./resources/host/index.ts";
import { withLabelRules } from "./resources/inventory/default-tags.ts";
import * as inventory from "./resources/inventory/index.ts";
import * as monitoring from "./resources/monitoring/index.ts";
import * as network from "./resources/network/index.ts";
import * as storage from "./resources/storage/index.ts";
import * as supervisor from "./resources/supervisor/index.ts";
import * as vm from "./resources/vm/index.ts";

export const domains: Domain[] = [
  access,
  actions,
  cluster,
  compute,
  content,
  guest,
  host,
  inventory,
  monitoring,
  network,
  storage,
  supervisor,
  vm,
];

export function createServer(log: Log): ProviderServer {
  return new Engine<Env>(
    {
      doc: "Manages VMware vSphere: a vCenter Server, or a standalone ESXi host.",
      fields: providerFields,
      configure,
      noticeSecret: ({ vc }, secret) => vc.secrets.add(secret),
      close: ({ vc }) => vc.close(),
      resources: domains
        .flatMap((domain) => domain.resources)
        .map(withLabelRules)
        .map(guarded),
      dataSources: domains.flatMap((domain) => domain.dataSources),
      lists: domains.flatMap((domain) => domain.lists ?? []),
      actions: domains.flatMap((domain) => domain.actions ?? []),
    },
    log,
  );
}
