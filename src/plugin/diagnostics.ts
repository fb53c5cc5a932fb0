import type { MessageInitShape } from "@bufbuild/protobuf";
import type { Diagnostic, Path } from "../schema/diagnostics.ts";
import { type DiagnosticSchema, type PathSchema, Severity } from "./generated/protocol_pb.ts";

export function diagnosticMessages(diagnostics: Diagnostic[]): MessageInitShape<typeof DiagnosticSchema>[] {
  return diagnostics.map(({ severity, summary, detail, path }) => ({
    severity: severity === "error" ? Severity.ERROR : Severity.WARNING,
    summary,
    detail,
    path: path?.length ? pathMessage(path) : undefined,
  }));
}

export function pathMessage(path: Path): MessageInitShape<typeof PathSchema> {
  return {
    steps: path.map((step) => {
      if (typeof step === "string") return { selector: { case: "name", value: step } };
      if (typeof step === "number") return { selector: { case: "index", value: BigInt(step) } };
      return { selector: { case: "key", value: step.key } };
    }),
  };
}
