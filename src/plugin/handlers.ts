import type { MessageInitShape, MessageShape } from "@bufbuild/protobuf";
import type { Provider } from "./generated/protocol_pb.ts";

export type Methods = typeof Provider.method;

type Input<Name extends keyof Methods> = MessageShape<Methods[Name]["input"]>;

type Output<Name extends keyof Methods> = MessageInitShape<Methods[Name]["output"]>;

/** One function for each call that protocol.proto declares. */
export type Handlers = {
  [Name in keyof Methods]: Methods[Name]["methodKind"] extends "unary"
    ? (request: Input<Name>) => Promise<Output<Name>>
    : (request: Input<Name>, send: (event: Output<Name>) => void) => Promise<void>;
};
