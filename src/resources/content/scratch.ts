import { createHash } from "node:crypto";

/**
 * An upload goes by a scratch name until it is whole, and then takes its destination in one step that never
 * overwrites. Once the destination is taken, no other upload for it can finish, whether its maker lives or was
 * killed. That is the proof that whatever else has this prefix may go.
 */
export function scratchPrefix(destination: string): string {
  return `holdfast-upload-${createHash("sha256").update(destination.normalize()).digest("hex").slice(0, 16)}-`;
}
