/** Writes each request and reply to a file, for `client_debug`. Headers, which carry the logins, are never written. */
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf, SettingsError } from "../errors.ts";
import { expandHome, type Settings } from "./settings.ts";

/** Names that hold a secret, and those that hold free-form values in which users put secrets. */
const SECRET_NAME = new RegExp(
  [
    "passw|secret|token|ticket|cookie|session_?id|credential|private_?key|client_?key|key_?data|derivation_?key|licenseKey",
    "^(value|default_?value|userdata|metadata|scriptText|productId|commandList|ovf_?descriptor|specItemXml)$",
  ].join("|"),
  "i",
);
const HIDDEN = "(redacted)";

/** The path of a lease's or a transfer's address is a ticket. Any other address may hold a login or a signature. */
function redactUrls(text: string): string {
  return text.replace(/(https?:\/\/)(?:[^\s/<"]*@)?([^\s/<"?]*)([^\s<"]*)/gi, (_, scheme, host, rest: string) => {
    const secret = /(?<=^\/(?:(?:ha-)?nfc|cls\/data|rest\/com\/vmware\/cis\/data)\/|\?).*/;
    return scheme + host + rest.replace(secret, HIDDEN);
  });
}

export function redactXml(xml: string): string {
  // A login's key and a ticket's id are credentials, though other keys and ids are not.
  const holdsCredential = /<(\w+:)?(loginTime>|\w+TicketResponse)/.test(xml);
  const hides = (name: string, attributes: string): boolean =>
    SECRET_NAME.test(name) ||
    (holdsCredential && /^(key|id)$/.test(name)) ||
    (name === "returnval" && !/\stype=/.test(attributes));
  return redactUrls(xml)
    .replace(/<((?:\w+:)?Assertion)[\s>].*<\/\1>/s, HIDDEN)
    .replace(/<!\[CDATA\[.*?]]>/gs, HIDDEN)
    .replace(/(<(?:\w+:)?(\w+)(\s[^>]*)?>)[^<]+(?=<\/(?:\w+:)?\2>)/g, (whole, tag, name, attributes = "") =>
      hides(name, attributes) ? tag + HIDDEN : whole,
    )
    .replace(/session\[[^\]]*]/g, `session[${HIDDEN}]`);
}

export function redactJson(json: string): string {
  const hide = (key: string, value: unknown): unknown => {
    if (typeof value === "string") return key === "" || SECRET_NAME.test(key) ? HIDDEN : redactUrls(value);
    // On /api, OVF properties and the like are maps with the user's own keys.
    return /^(properties|credentials?|secrets?)$/.test(key) ? HIDDEN : value;
  };
  try {
    return json && JSON.stringify(JSON.parse(json, hide), undefined, 2);
  } catch {
    return `(${json.length} characters that are not JSON)`;
  }
}

export class DebugLog {
  readonly #directory: string;
  #count = 0;

  constructor({ debugPath, debugPathRun }: Settings) {
    const run = debugPathRun || new Date().toISOString().replaceAll(":", "-");
    this.#directory = join(expandHome(debugPath || "~/.govmomi"), "debug", run);
    try {
      mkdirSync(this.#directory, { recursive: true, mode: 0o700 });
    } catch (error) {
      throw new SettingsError(`client_debug_path cannot be written (${messageOf(error)}). Choose another directory.`);
    }
  }

  /** Records a request, and returns the function that records its reply. */
  record(operation: string, format: "xml" | "json", request: string): (reply: string) => void {
    // One run of Terraform starts the provider several times.
    const name = `${process.pid}-${String(++this.#count).padStart(4, "0")}-${operation.replace(/\W+/g, "_").slice(0, 100)}`;
    const write = (kind: string, text: string): void => {
      const redacted = format === "xml" ? redactXml(text) : redactJson(text);
      try {
        writeFileSync(join(this.#directory, `${name}.${kind}.${format}`), redacted, { mode: 0o600 });
      } catch {
        // A full disk must not turn a change that succeeded into a failure.
      }
    };
    write("request", request);
    return (reply) => write("reply", reply);
  }
}
