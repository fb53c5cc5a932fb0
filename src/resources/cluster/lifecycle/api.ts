import { poll } from "../../../vsphere/repeat.ts";
import type { Context } from "../../define.ts";

export const SETTINGS = "/api/esx/settings";

export function clusterSettings(clusterId: string): string {
  return `${SETTINGS}/clusters/${encodeURIComponent(clusterId)}`;
}

/** A check or an import that finds fault still succeeds as a task, and says so here. */
export interface Outcome {
  status?: string | { status?: string };
  apply_task_ID?: string;
}

const REFUSALS = ["ERROR", "INVALID", "NOT_ELIGIBLE"];

function messagesIn(value: unknown): string[] {
  if (typeof value !== "object" || value === null) return [];
  return "default_message" in value ? [String(value.default_message)] : Object.values(value).flatMap(messagesIn);
}

export function requireAccepted(operation: string, outcome: Outcome | undefined): void {
  const status = typeof outcome?.status === "string" ? outcome.status : outcome?.status?.status;
  if (!status || !REFUSALS.includes(status)) return;
  throw new Error(`${operation} failed: ${[...new Set(messagesIn(outcome))].join("\n") || status}`);
}

interface TaskInfo {
  result?: Outcome;
  status: "PENDING" | "RUNNING" | "BLOCKED" | "SUCCEEDED" | "FAILED";
  error?: { error_type?: string; messages?: { default_message?: string }[] };
}

/** `operation` starts a sentence: "Saving the image". */
export async function awaitRestTask(
  operation: string,
  taskId: string,
  { vc, signal }: Context,
): Promise<Outcome | undefined> {
  const { status, error, result } = await poll(
    async () => {
      const task = await vc.rest.get<TaskInfo>(`/api/cis/tasks/${encodeURIComponent(taskId)}`);
      return task.status === "SUCCEEDED" || task.status === "FAILED" ? task : undefined;
    },
    { signal },
  );
  if (status === "SUCCEEDED") {
    requireAccepted(operation, result);
    return result;
  }
  const reason = error?.messages?.map((message) => message.default_message).join("\n") || error?.error_type;
  throw new Error(`${operation} failed: ${reason ?? `see the task ${taskId} in vCenter.`}`);
}

export async function runAction(
  operation: string,
  path: string,
  action: string,
  body: unknown,
  context: Context,
): Promise<Outcome | undefined> {
  const taskId = await context.gate.rest.post<string>(`${path}?action=${action}&vmw-task=true`, body);
  return awaitRestTask(operation, taskId, context);
}

/** Makes a draft for `work` to fill and commit. If that fails the draft is deleted, since it would block the next one. */
export async function withDraft(
  drafts: string,
  spec: unknown,
  { vc, gate }: Context,
  work: (draft: string) => Promise<void>,
): Promise<void> {
  const id = await vc.rest.post<string>(drafts, spec);
  const draft = `${drafts}/${encodeURIComponent(id)}`;
  try {
    await work(draft);
  } catch (error) {
    gate.made(id);
    await gate.rest.delete(draft).catch(() => undefined);
    throw error;
  }
}
