/** Making VMs from library items, and items from VMs. */
import type { Property } from "../../../ovf/index.ts";
import { type Client, type MoRef, moRef } from "../../../vsphere/index.ts";
import { at, type ItemSpec, type Message } from "./api.ts";

const OVF_ITEMS = "/rest/com/vmware/vcenter/ovf/library-item";
const TEMPLATE_ITEMS = "/rest/vcenter/vm-template/library-items";
/** These calls answer only when the copy is done, and have no task to watch. */
const UNTIL_DONE = { timeoutMs: 0 };

export interface Target {
  resource_pool_id: string;
  host_id?: string | undefined;
  folder_id?: string | undefined;
}

/** What deploying an OVF item would ask for. Unlike its descriptor, it needs no right to download files. */
export interface ItemSummary {
  name?: string;
  annotation?: string;
  networks?: string[];
  storage_groups?: string[];
  additional_params?: {
    type: string;
    deployment_options?: { key: string; label?: string; default_choice?: boolean }[];
    properties?: { id: string; class_id?: string; instance_id?: string; type?: string; value?: string }[];
  }[];
}

export function filterOvfItem(vc: Client, id: string, target: Target): Promise<ItemSummary> {
  return vc.rest.post<ItemSummary>(at(OVF_ITEMS, id, "filter"), { target });
}

export interface OvfDeployment {
  name: string;
  annotation?: string | undefined;
  target: Target;
  /** A datastore, or a datastore cluster. */
  datastoreId?: string | undefined;
  storagePolicyId?: string | undefined;
  provisioning?: "thin" | "thick" | "eagerZeroedThick" | undefined;
  deploymentOption?: string | undefined;
  /** Network ids by the appliance's network name, as `mapNetworks` gives them. */
  networks: ReadonlyMap<string, string>;
  /** Datastore ids by the appliance's storage group. */
  storageGroups?: ReadonlyMap<string, string> | undefined;
  /** User-configurable ones only: set hidden and new properties on the VM afterwards. */
  properties?: readonly { property: Pick<Property, "key" | "classId" | "instanceId">; value: string }[] | undefined;
}

interface OvfResult {
  succeeded?: boolean;
  ovf_library_item_id?: string;
  resource_id?: { type: string; id: string };
  error?: { errors?: { message?: Message; error?: { messages?: Message[] }; issues?: { message?: Message }[] }[] };
}

function additionalParameters({ deploymentOption, properties = [] }: OvfDeployment): object[] {
  const option = {
    "@class": "com.vmware.vcenter.ovf.deployment_option_params",
    type: "DeploymentOptionParams",
    selected_key: deploymentOption,
  };
  const values = {
    "@class": "com.vmware.vcenter.ovf.property_params",
    type: "PropertyParams",
    properties: properties.map(({ property, value }) => ({
      id: property.key,
      class_id: property.classId,
      instance_id: property.instanceId,
      value,
    })),
  };
  return [...(deploymentOption ? [option] : []), ...(properties.length > 0 ? [values] : [])];
}

/** Returns the new, powered-off VM; or a vApp, if the item holds several machines. */
export async function deployOvfItem(vc: Client, id: string, deployment: OvfDeployment): Promise<MoRef> {
  const { name, target, networks, storageGroups = [] } = deployment;
  const spec = {
    name,
    annotation: deployment.annotation,
    accept_all_EULA: true,
    default_datastore_id: deployment.datastoreId,
    storage_profile_id: deployment.storagePolicyId,
    storage_provisioning: deployment.provisioning,
    network_mappings: [...networks].map(([key, value]) => ({ key, value })),
    storage_mappings: [...storageGroups].map(([key, datastore_id]) => ({
      key,
      value: { type: "DATASTORE", datastore_id },
    })),
    additional_parameters: additionalParameters(deployment),
  };
  const result = await vc.rest.post<OvfResult>(
    at(OVF_ITEMS, id, "deploy"),
    { deployment_spec: spec, target },
    UNTIL_DONE,
  );
  if (result.succeeded && result.resource_id) return moRef(result.resource_id.type, result.resource_id.id);
  throw failure(`vCenter could not deploy ${name} from the library item ${id}.`, result);
}

/** Copies a VM into a library as an OVF item, and returns the item's id. */
export async function createOvfItem(
  vc: Client,
  { name, description, library_id }: ItemSpec,
  vm: MoRef,
): Promise<string> {
  const request = {
    create_spec: { name, description },
    source: { type: vm.type, id: vm.value },
    target: { library_id },
  };
  const result = await vc.rest.post<OvfResult>(OVF_ITEMS, request, UNTIL_DONE);
  if (result.succeeded && result.ovf_library_item_id) return result.ovf_library_item_id;
  throw failure(`vCenter could not copy the VM to the library item ${name}.`, result);
}

/** A failed deployment or capture is still HTTP 200. */
function failure(summary: string, result: OvfResult): Error {
  const reasons = (result.error?.errors ?? [])
    .flatMap(({ message, error, issues = [] }) => [
      message,
      ...(error?.messages ?? []),
      ...issues.map((issue) => issue.message),
    ])
    .flatMap((message) => message?.default_message ?? []);
  return new Error([summary, ...reasons].join("\n"));
}

export interface TemplateSpec {
  name: string;
  description?: string | undefined;
  placement?:
    | { resource_pool?: string | undefined; host?: string | undefined; folder?: string | undefined }
    | undefined;
  /** A datastore cluster is refused here: get a recommendation first. */
  vm_home_storage?: TemplateStorage | undefined;
  disk_storage?: TemplateStorage | undefined;
}

interface TemplateStorage {
  datastore: string | undefined;
  storage_policy?: { type: "USE_SPECIFIED_POLICY" | "USE_SOURCE_POLICY"; policy: string | undefined };
}

/** The template behind a VM-template item, whose hardware reads like that of any other. */
export async function templateOfItem(vc: Client, id: string): Promise<MoRef | undefined> {
  const { vm_template } = await vc.rest.get<{ vm_template?: string }>(`${TEMPLATE_ITEMS}/${encodeURIComponent(id)}`);
  return vm_template ? moRef("VirtualMachine", vm_template) : undefined;
}

export async function deployTemplateItem(vc: Client, id: string, spec: TemplateSpec): Promise<MoRef> {
  const path = `${TEMPLATE_ITEMS}/${encodeURIComponent(id)}?action=deploy`;
  return moRef(
    "VirtualMachine",
    await vc.rest.post<string>(path, { spec: { ...spec, powered_on: false } }, UNTIL_DONE),
  );
}

/** Copies a VM into a library as a VM-template item, and returns the item's id. */
export function createTemplateItem(
  vc: Client,
  spec: TemplateSpec & { library: string; source_vm: string },
): Promise<string> {
  return vc.rest.post<string>(TEMPLATE_ITEMS, { spec }, UNTIL_DONE);
}
