import type {
  ActionDefinition,
  Call,
  DataSourceDefinition,
  ListDefinition,
  ResourceDefinition,
} from "../schema/definition.ts";
import type { Fields } from "../schema/fields.ts";
import type { Client } from "../vsphere/index.ts";
import type { ConfiguredPolicy } from "./vm/policy.ts";

/** What the provider's configuration gives every resource. */
export interface Env {
  vc: Client;
  /** The provider's defaults for VMs. */
  vmPolicy: ConfiguredPolicy;
  /** The provider's `default_tags`: a tag's name by its category's. */
  defaultTags?: Record<string, string> | null;
  /** The provider's configuration is not known yet, so the server cannot be asked. */
  offline: boolean;
}

export type Context = Env & Call;

export function resource<F extends Fields>(definition: ResourceDefinition<F, Env>): ResourceDefinition<Fields, Env> {
  return definition as unknown as ResourceDefinition<Fields, Env>;
}

export function dataSource<F extends Fields>(
  definition: DataSourceDefinition<F, Env>,
): DataSourceDefinition<Fields, Env> {
  return definition as unknown as DataSourceDefinition<Fields, Env>;
}

export function list<F extends Fields>(definition: ListDefinition<F, Env>): ListDefinition<Fields, Env> {
  return definition as unknown as ListDefinition<Fields, Env>;
}

export function action<F extends Fields>(definition: ActionDefinition<F, Env>): ActionDefinition<Fields, Env> {
  return definition as unknown as ActionDefinition<Fields, Env>;
}

/** What one folder of resources serves. */
export interface Domain {
  resources: readonly ResourceDefinition<Fields, Env>[];
  dataSources: readonly DataSourceDefinition<Fields, Env>[];
  lists?: readonly ListDefinition<Fields, Env>[];
  actions?: readonly ActionDefinition<Fields, Env>[];
}
