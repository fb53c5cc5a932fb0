import type { Server, ServerUnaryCall, ServerWritableStream, sendUnaryData } from "@grpc/grpc-js";

/** One call of the plugin protocol. The build writes these into the bundle. */
export interface Call {
  name: string;
  path: string;
  streams: boolean;
  /** Whether it changes an object whose state the CLI must then record. */
  changes: boolean;
  /** A reply that never changes, in base64. */
  reply?: string;
}

/** A provider, as far as gRPC knows it. */
export interface Answers {
  answer(name: string, request: Buffer, send: (reply: Buffer) => void): Promise<void>;
  stop(): void;
  close(): Promise<void>;
}

export function addProviderService(
  server: Server,
  calls: Call[],
  answers: Answers,
  lifetime: { changing(work: () => Promise<void>): Promise<void> },
): void {
  for (const { name, path, streams, changes, reply } of calls) {
    const answer = async (request: Buffer, send: (reply: Buffer) => void): Promise<void> => {
      if (reply !== undefined) return send(Buffer.from(reply, "base64"));
      const run = (): Promise<void> => answers.answer(name, request, send);
      return changes ? lifetime.changing(run) : run();
    };
    const unary = (call: ServerUnaryCall<Buffer, Buffer>, done: sendUnaryData<Buffer>): Promise<void> =>
      answer(call.request, (bytes) => done(null, bytes)).catch(done);
    const streaming = (call: ServerWritableStream<Buffer, Buffer>): Promise<unknown> =>
      answer(call.request, (bytes) => call.write(bytes)).then(
        () => call.end(),
        (error) => call.destroy(error),
      );
    const asIs = (bytes: Buffer): Buffer => bytes;
    server.register(path, streams ? streaming : unary, asIs, asIs, streams ? "serverStream" : "unary");
  }
}
