export { Client } from "./client.ts";
export {
  CertificateError,
  HttpError,
  LoginError,
  NoAnswerError,
  OutcomeUnknownError,
  SettingsError,
  UnreachableError,
  UnsupportedError,
} from "./errors.ts";
export { explain, Fault, faultOf, isFault, lacksPrivilege } from "./fault.ts";
export { type TransferOptions, transfer } from "./net/transfer.ts";
export type { HttpResponse } from "./net/transport.ts";
export { gatherer, onePer } from "./reads/gather.ts";
export type { ReadOptions } from "./reads/properties.ts";
export type { WatchOptions } from "./reads/watcher.ts";
export type { RestOptions } from "./rest.ts";
export { RestError } from "./rest-error.ts";
export type { About } from "./session/about.ts";
export type { RawRequest } from "./session/connection.ts";
export type { LogLevel, Settings } from "./session/settings.ts";
export type { CallOptions } from "./soap.ts";
export type { TaskOptions } from "./tasks.ts";
export { type DataTypeName, type DataTypes, isA, type ManagedTypeName, type Paths, type Properties } from "./types.ts";
export { type AnyValue, type MoRef, moRef, sameRef, typed } from "./values.ts";
export { isSubtype } from "./wire/table.ts";
export { compareReleases } from "./wire/versions.ts";
