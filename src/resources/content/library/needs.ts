/** What a new library needs. */
import { type Client, RestError } from "../../../vsphere/index.ts";
import { CONTENT, findLibraries, getLibrary, type LibrarySpec, type Message, type Subscription } from "./api.ts";

/**
 * The libraries of this name and kind on one of these datastores. vCenter allows such twins, but they are what a
 * killed apply would leave behind at each attempt.
 */
export async function twinsOf(
  vc: Client,
  { name, type }: Pick<LibrarySpec, "name" | "type">,
  datastores: readonly string[],
): Promise<string[]> {
  const namesakes = await Promise.all((await findLibraries(vc, name)).map((id) => getLibrary(vc, id)));
  return namesakes.flatMap((it) => {
    const isBeside = it?.storage_backings.some(({ datastore_id }) => datastores.includes(datastore_id ?? ""));
    return it?.name.normalize() === name.normalize() && it.type === type && isBeside ? [it.id] : [];
  });
}

/** Has vCenter try the publisher. A role that may not ask learns nothing. */
export async function probePublisher(vc: Client, subscription_info: Subscription): Promise<void> {
  type Probe = { status: string; error_messages?: Message[] } | undefined;
  const path = `${CONTENT}/subscribed-library?~action=probe`;
  const result = await vc.rest
    .post<Probe>(path, { subscription_info }, { repeatable: true })
    .catch((error: unknown) => {
      if (!(error instanceof RestError)) throw error;
    });
  if (!result || result.status === "SUCCESS") return;
  // A write-only password is not in the plan.
  if (
    result.status === "INVALID_CREDENTIALS" &&
    subscription_info.authentication_method === "BASIC" &&
    !subscription_info.password
  )
    return;
  const reasons = (result.error_messages ?? []).map(({ default_message }) => default_message);
  throw new Error([`vCenter cannot use the publisher (${result.status}).`, ...reasons].join(" "));
}
