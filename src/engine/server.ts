import type { Diagnostic, Path } from "../schema/diagnostics.ts";
import type { Fields } from "../schema/fields.ts";
import type { ObjectValue } from "../schema/value.ts";

export type { Log } from "../schema/definition.ts";

export interface TypeSchema {
  doc: string;
  version: number;
  fields: Fields;
}

export interface Reply {
  diagnostics: Diagnostic[];
}

/** One resource instance as Terraform stores it. A null state means that the object does not exist. */
export interface Instance {
  state: ObjectValue | null;
  private: Uint8Array;
}

export interface PlanReply extends Reply, Instance {
  requiresReplace: Path[];
  /** The plan holds blocks that the configuration omits, which core accepts only with `legacy_type_system`. */
  keepsOmittedBlocks: boolean;
}

export interface ChangeRequest {
  prior: ObjectValue | null;
  /** Null when the object is being destroyed. */
  config: ObjectValue | null;
  private: Uint8Array;
}

/**
 * Everything that the plugin protocol asks of a provider, in decoded values. No method throws: failures are
 * diagnostics. Replies hold a value for every field, and type names are those of `resources` and `dataSources`.
 */
export interface ProviderServer {
  readonly provider: TypeSchema;
  readonly resources: ReadonlyMap<string, TypeSchema>;
  readonly dataSources: ReadonlyMap<string, TypeSchema>;

  validateProvider(config: ObjectValue): Promise<Reply>;
  configure(config: ObjectValue): Promise<Reply>;
  validateResource(type: string, config: ObjectValue): Promise<Reply>;
  validateDataSource(type: string, config: ObjectValue): Promise<Reply>;
  /** `json` is the stored state's JSON text. */
  upgrade(type: string, version: number, json: string): Promise<Reply & { state: ObjectValue | null }>;
  refresh(type: string, instance: Instance): Promise<Reply & Instance>;
  plan(type: string, request: ChangeRequest): Promise<PlanReply>;
  apply(type: string, request: ChangeRequest & { planned: ObjectValue | null }): Promise<Reply & Instance>;
  import(type: string, id: string): Promise<Reply & Instance>;
  readDataSource(type: string, config: ObjectValue): Promise<Reply & { state: ObjectValue | null }>;

  /** Interrupts the calls under way; each still replies. */
  stop(): void;
  /** Logs out. Called once, before the process exits. */
  close(): Promise<void>;
}
