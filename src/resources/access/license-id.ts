/** A license's id is its key, as the incumbent has it. For a write-only key it is a salted digest instead. */
import { createHmac, randomBytes } from "node:crypto";

const PREFIX = "hmac:";

export function digestId(key: string, salt: string = randomBytes(16).toString("hex")): string {
  return `${PREFIX}${salt}:${createHmac("sha256", salt).update(key.toUpperCase()).digest("hex")}`;
}

export function isDigestId(id: string): boolean {
  return id.startsWith(PREFIX);
}

export function identifies(id: string, key: string): boolean {
  return isDigestId(id) ? digestId(key, id.split(":")[1]) === id : id.toUpperCase() === key.toUpperCase();
}
