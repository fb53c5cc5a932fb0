import { type Descriptor, OvfError, readDescriptorFrom } from "../../../ovf/index.ts";
import type { Client } from "../../../vsphere/index.ts";
import { poll } from "../../../vsphere/repeat.ts";
import { closedGate } from "../../define.ts";
import { at, ITEMS, type Message } from "./api.ts";

const SESSIONS = `${ITEMS}/download-session`;
const FILES = `${ITEMS}/downloadsession/file`;

interface DownloadFile {
  name: string;
  status: string;
  download_endpoint?: { uri: string };
  error_message?: Message;
}

/** The descriptor of an OVF item. It needs the privilege to download files, which a read-only role lacks. */
export async function readItemDescriptor(vc: Client, itemId: string, signal?: AbortSignal): Promise<Descriptor> {
  const session = await vc.rest.post<string>(SESSIONS, { create_spec: { library_item_id: itemId } });
  // A plan reads descriptors too, and may end nothing but this session.
  const gate = closedGate(vc);
  gate.made(session);
  try {
    const files = await vc.rest.get<DownloadFile[] | undefined>(
      `${FILES}?download_session_id=${encodeURIComponent(session)}`,
    );
    const name = files?.find((file) => /\.ovf$/i.test(file.name))?.name;
    if (!name) throw new OvfError(`The library item ${itemId} holds no OVF descriptor.`);
    const label = `${name} in the library item ${itemId}`;
    await vc.rest.post(at(FILES, session, "prepare"), { file_name: name });
    const uri = await poll(
      async () => {
        const file = await vc.rest.post<DownloadFile>(at(FILES, session, "get"), { file_name: name });
        if (file.status === "ERROR") throw new OvfError(`Cannot read ${label}: ${file.error_message?.default_message}`);
        return file.status === "PREPARED" ? file.download_endpoint?.uri : undefined;
      },
      { signal },
    );
    const { body } = await vc.http(uri, { login: "rest", signal });
    return await readDescriptorFrom({ label, size: undefined, body });
  } finally {
    // A session that is left behind expires.
    await gate.rest.delete(at(SESSIONS, session)).catch(() => undefined);
  }
}
