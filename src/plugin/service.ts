import {
  create,
  type DescMessage,
  fromBinary,
  type MessageInitShape,
  type MessageShape,
  toBinary,
} from "@bufbuild/protobuf";
import type { Server, ServerUnaryCall, ServerWritableStream, sendUnaryData } from "@grpc/grpc-js";
import type { Log } from "../engine/server.ts";
import { diagnosticMessages } from "./diagnostics.ts";
import { Provider } from "./generated/protocol_pb.ts";
import { describeError } from "./log.ts";

type Methods = typeof Provider.method;
type Input<Name extends keyof Methods> = MessageShape<Methods[Name]["input"]>;
type Output<Name extends keyof Methods> = MessageInitShape<Methods[Name]["output"]>;
type Send = (event: object) => void;

/** One function for each call that protocol.proto declares. */
export type Handlers = {
  [Name in keyof Methods]: Methods[Name]["methodKind"] extends "unary"
    ? (request: Input<Name>) => Promise<Output<Name>>
    : (request: Input<Name>, send: (event: Output<Name>) => void) => Promise<void>;
};

export function addProviderService(server: Server, handlers: Handlers, log: Log): void {
  for (const method of Provider.methods) {
    const handler = handlers[method.localName as keyof Methods] as (
      request: unknown,
      send?: Send,
    ) => Promise<object | undefined>;
    const answer = async (request: Buffer, send?: Send): Promise<Buffer | undefined> => {
      try {
        const reply = await handler(fromBinary(method.input, request, { readUnknownFields: false }), send);
        return reply && serialize(method.output, reply);
      } catch (error) {
        log("error", `${method.name}: ${describeError(error)}`);
        const detail = `${method.name} failed: ${error instanceof Error ? error.message : error}\n\nThis is a bug in Holdfast. Running with TF_LOG=error shows where.`;
        const diagnostics = diagnosticMessages([{ severity: "error", summary: "Internal provider error", detail }]);
        // An action's event has its diagnostics one level down.
        return serialize(method.output, { diagnostics, completed: { diagnostics } });
      }
    };
    const unary = async (call: ServerUnaryCall<Buffer, Buffer>, reply: sendUnaryData<Buffer>): Promise<void> =>
      reply(null, await answer(call.request));
    const streaming = async (call: ServerWritableStream<Buffer, Buffer>): Promise<void> => {
      const failure = await answer(call.request, (event) => call.write(serialize(method.output, event)));
      if (failure) call.write(failure);
      call.end();
    };
    const streams = method.methodKind === "server_streaming";
    // gRPC handles only bytes, so that a failure to convert them is a diagnostic like any other.
    server.register(
      `/${Provider.typeName}/${method.name}`,
      streams ? streaming : unary,
      (bytes: Buffer) => bytes,
      (bytes: Buffer) => bytes,
      streams ? "serverStream" : "unary",
    );
  }
}

function serialize(schema: DescMessage, message: object): Buffer {
  const bytes = toBinary(schema, create(schema, message as MessageInitShape<DescMessage>));
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}
