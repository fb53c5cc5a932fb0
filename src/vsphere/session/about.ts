import type * as vim from "../generated/vim.ts";
import { hasRest } from "../rest.ts";
import { dataType, fieldsAlong, managedType, methodEntry } from "../wire/table.ts";
import { compareReleases, releaseName } from "../wire/versions.ts";
import type { Session } from "./session.ts";

/** What a server is, and what it can do. */
export interface About {
  content: vim.ServiceContent;
  isVCenter: boolean;
  /** Whether it has tags, content libraries and the other REST services. */
  hasRest: boolean;
  /** Such as "7.0.3". */
  release: string;
  /** Whether it has a data type, managed type or vim method, and a field (or dotted path) or parameter of that. */
  supports(name: string, field?: string): boolean;
  /** The first release that has it, such as "6.7". */
  releaseOf(name: string, field?: string): string;
}

function versionsNeeded(name: string, path: string | undefined): (string | undefined)[] {
  const entry = dataType(name) ?? managedType(name) ?? methodEntry(`vim.${name}`);
  const fields = path ? fieldsAlong(entry, path) : [];
  if (!entry || fields.length !== (path?.split(".").length ?? 0)) {
    throw new TypeError(`${path ? `${name}.${path}` : name} is not in the API table.`);
  }
  return [entry, ...fields].map(({ since }) => since);
}

export function describe(session: Session): About {
  return {
    content: session.content,
    isVCenter: session.isVCenter,
    hasRest: hasRest(session),
    release: session.content.about.version,
    supports: (name, field) => versionsNeeded(name, field).every(session.endpoint.dialect.has),
    releaseOf: (name, field) =>
      versionsNeeded(name, field)
        .map(releaseName)
        .reduce((newest, release) => (compareReleases(release, newest) > 0 ? release : newest)),
  };
}
