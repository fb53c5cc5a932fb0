export type { About } from "./about.ts";
export { Client } from "./client.ts";
export type { RawRequest } from "./connection.ts";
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
export { explain, Fault, faultOf, isFault } from "./fault.ts";
export { gatherer, onePer } from "./gather.ts";
export { type TransferOptions, transfer } from "./net/transfer.ts";
export type { HttpResponse } from "./net/transport.ts";
export type { ReadOptions } from "./properties.ts";
export type { RestOptions } from "./rest.ts";
export { RestError } from "./rest-error.ts";
export type { LogLevel, Settings } from "./settings.ts";
export type { CallOptions } from "./soap.ts";
export type { TaskOptions } from "./tasks.ts";
export { type DataTypeName, type DataTypes, isA, type ManagedTypeName, type Paths, type Properties } from "./types.ts";
export { type AnyValue, type MoRef, moRef, sameRef, typed } from "./values.ts";
export type { WatchOptions } from "./watcher.ts";
export { isSubtype } from "./wire/table.ts";
export { compareReleases } from "./wire/versions.ts";
