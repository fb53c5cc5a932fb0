/** Creating a library item from an appliance or any other file. */
import { Readable } from "node:stream";
import {
  type Access,
  type Bytes,
  fileNameOf,
  labelOf,
  openBytes,
  type Source,
  withPackage,
  withPlainFiles,
} from "../../../ovf/index.ts";
import { messageOf } from "../../../vsphere/errors.ts";
import type { Client } from "../../../vsphere/index.ts";
import { poll } from "../../../vsphere/repeat.ts";
import type { Env } from "../../define.ts";
import { alreadyExists } from "../../shared/creation.ts";
import { declaredSize, keepingAlive, type TransferControls, upload } from "../upload.ts";
import { at, findItems, ITEMS, type ItemSpec, type Message, updateItem } from "./api.ts";
import { createScratchItem, discardItem, SESSIONS } from "./scratch.ts";

const FILES = `${ITEMS}/updatesession/file`;
/** A session expires after five idle minutes. */
const RENEWAL_INTERVAL_MS = 30_000;

interface UploadControls extends TransferControls {
  /** How often the session is kept alive. */
  renewalMs?: number | undefined;
}

type Push = (name: string, bytes: Bytes) => Promise<void>;

interface Content {
  total: number | undefined;
  sent(): number;
  send(push: Push): Promise<void>;
}

interface Validation {
  has_errors?: boolean;
  missing_files?: string[];
  invalid_files?: { name: string; error_message?: Message }[];
}

async function commit(vc: Client, session: string, label: string, signal: AbortSignal | undefined): Promise<void> {
  const refusal = (reasons: (string | undefined)[]): Error =>
    new Error([`The content library did not accept ${label}.`, ...reasons.filter(Boolean)].join("\n"));
  const {
    has_errors,
    missing_files = [],
    invalid_files = [],
  } = await vc.rest.post<Validation>(at(FILES, session, "validate"));
  if (has_errors) {
    throw refusal([
      ...missing_files.map((name) => `${name} is missing.`),
      ...invalid_files.map(({ name, error_message }) => `${name}: ${error_message?.default_message}`),
    ]);
  }
  await vc.rest.post(at(SESSIONS, session, "complete"));
  // Completion is asynchronous, and some transfer errors show only here.
  const { state, error_message } = await poll(
    async () => {
      const now = await vc.rest.get<{ state: string; error_message?: Message }>(at(SESSIONS, session));
      return now.state === "ACTIVE" ? undefined : now;
    },
    { signal },
  );
  if (state !== "DONE") throw refusal([error_message?.default_message ?? `The upload ended as ${state}.`]);
}

async function fillItem(
  vc: Client,
  item: string,
  label: string,
  content: Content,
  { signal, log, renewalMs = RENEWAL_INTERVAL_MS }: UploadControls,
): Promise<void> {
  const session = await vc.rest.post<string>(SESSIONS, { create_spec: { library_item_id: item } });
  const push: Push = async (name, bytes) => {
    const { upload_endpoint } = await vc.rest.post<{ upload_endpoint: { uri: string } }>(at(FILES, session, "add"), {
      file_spec: { name, source_type: "PUSH", size: bytes.size },
    });
    await upload(bytes, (request) =>
      vc.http(upload_endpoint.uri, { ...request, method: "PUT", login: "rest", signal }),
    );
  };
  const renew = (percent: number): Promise<unknown> =>
    vc.rest.post(at(SESSIONS, session, "keep-alive"), { client_progress: percent });
  await keepingAlive({ ...content, label, intervalMs: renewalMs, renew, log }, () => content.send(push));
  await commit(vc, session, label, signal);
}

/**
 * Creates an item from a local or remote file, and returns its id. The item's type, not the file's suffix, says
 * whether it is an appliance. The item gets its name only once it is whole, and is deleted on any failure.
 */
export async function uploadItem(
  { vc, gate }: Pick<Env, "vc" | "gate">,
  spec: ItemSpec,
  source: Source,
  access: Access & UploadControls,
): Promise<string> {
  async function refuseNamesake(own?: string): Promise<void> {
    const other = (await findItems(vc, { library_id: spec.library_id, name: spec.name })).find((id) => id !== own);
    if (other) throw alreadyExists(other);
  }

  async function create(content: Content): Promise<string> {
    await refuseNamesake();
    const item = await createScratchItem(vc, spec);
    gate.made(item);
    try {
      await fillItem(vc, item, labelOf(source), content, access);
      await updateItem(vc, item, { name: spec.name });
      return item;
    } catch (error) {
      await discardItem({ vc, gate }, item).catch(() => {
        const detail = `The unfinished item ${item} could not be removed. The next upload of ${spec.name} removes it.`;
        throw new Error(`${messageOf(error)}\n${detail}`, { cause: error });
      });
      access.signal?.throwIfAborted();
      // Another upload may have taken the name, and removed this one.
      await refuseNamesake(item);
      throw error;
    }
  }

  if (spec.type === "ovf") {
    return withPackage(source, access, async ({ descriptor, fileName, files }) => {
      await files.check(descriptor.files);
      const plain = withPlainFiles(descriptor);
      async function send(push: Push): Promise<void> {
        const text = Buffer.from(plain.text);
        await push(withSuffix(fileName, "ovf"), {
          label: descriptor.name,
          size: text.length,
          body: Readable.from([text]),
        });
        for (const [index, file] of descriptor.files.entries())
          await push(plain.files[index]?.href ?? file.href, await files.open(file));
        await files.verify();
      }
      return create({ total: declaredSize(descriptor.files), sent: () => files.bytesRead, send });
    });
  }

  const finished = new AbortController();
  try {
    const signal = AbortSignal.any([finished.signal, ...(access.signal ? [access.signal] : [])]);
    const bytes = await openBytes(source, { ...access, signal });
    let sent = 0;
    async function* counted(): AsyncGenerator<Uint8Array> {
      for await (const chunk of bytes.body) {
        sent += chunk.length;
        yield chunk;
      }
    }
    const name = fileNameOf(source) || spec.name;
    const stored = spec.type === "iso" ? withSuffix(name, "iso") : name;
    return await create({
      total: bytes.size,
      sent: () => sent,
      send: (push) => push(stored, { ...bytes, body: counted() }),
    });
  } finally {
    finished.abort();
  }
}

/** The library recognises a file by its suffix, which download links often lack. */
function withSuffix(name: string, suffix: "ovf" | "iso"): string {
  return `${name.replace(new RegExp(`\\.${suffix}$`, "i"), "")}.${suffix}`;
}
