import type { Client } from "./client.ts";
import { type MoRef, moRef } from "./values.ts";

/** Those of the privileges that the user holds on at least one of the objects. */
export async function grantedOn(vc: Client, privId: string[], entity: MoRef[]): Promise<string[]> {
  const { content } = await vc.about();
  const manager = content.authorizationManager ?? moRef("AuthorizationManager", "AuthorizationManager");
  const sessions = await vc.read("SessionManager", content.sessionManager?.value ?? "SessionManager", [
    "currentSession",
  ]);
  const sessionId = sessions?.currentSession?.key ?? "";
  const answers = await vc.call("HasPrivilegeOnEntities", manager, { entity, sessionId, privId });
  const granted = answers.flatMap((answer) => answer.privAvailability).filter(({ isGranted }) => isGranted);
  return privId.filter((id) => granted.some((it) => it.privId === id));
}
