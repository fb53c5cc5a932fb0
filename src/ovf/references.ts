import { realpath } from "node:fs/promises";
import { dirname, isAbsolute, join, posix, relative, sep } from "node:path";
import { unescape as unescapeLeniently } from "node:querystring";
import { MissingFileError, OvfError, quoted } from "./error.ts";
import { fileError, type Source } from "./package/bytes.ts";

const URL_SCHEME = /^[a-z][a-z0-9+.-]*:[\\/]/i;

export function percentDecoded(text: string): string {
  return unescapeLeniently(text);
}

/**
 * The names that an href can mean. It should be a URL, but many tools write the file's name as it is. macOS stores
 * accented letters decomposed.
 */
export function spellings(href: string): string[] {
  const names = [href, percentDecoded(href)].map((name) => posix.normalize(name));
  return [...new Set(names.flatMap((name) => [name, name.normalize("NFC"), name.normalize("NFD")]))];
}

function outside(href: string, place: string): OvfError {
  return new OvfError(
    `The descriptor refers to ${quoted([href])}, which is outside its own ${place}. ` +
      "Put the file beside the descriptor, and refer to it by name.",
  );
}

export function checkRelative(href: string): void {
  const escapes = (name: string): boolean => URL_SCHEME.test(name) || /^(\/|\.\.(\/|$))/.test(name);
  // Windows reads a backslash as a slash. It is judged so everywhere, so that a team gets one answer.
  const names = spellings(href).flatMap((name) => [name, posix.normalize(name.replaceAll("\\", "/"))]);
  if (names.some(escapes)) throw outside(href, "directory");
}

async function localSibling(descriptor: string, href: string): Promise<string> {
  checkRelative(href);
  const directory = await realpath(dirname(descriptor));
  for (const name of spellings(href)) {
    try {
      const path = await realpath(join(directory, name));
      // The way to another drive is absolute.
      const way = relative(directory, path);
      if (isAbsolute(way) || way.split(sep)[0] === "..") throw outside(href, "directory (through a symbolic link)");
      return path;
    } catch (error) {
      const failure = fileError(join(directory, name), error);
      if (!(failure instanceof MissingFileError)) throw failure;
    }
  }
  throw new MissingFileError(`${descriptor} refers to ${quoted([href])}, which is not in its directory.`);
}

function remoteSibling(descriptor: URL, href: string): URL {
  const reference = URL_SCHEME.test(href) ? href : href.replace(/[#?:]|%(?![0-9a-f]{2})/gi, encodeURIComponent);
  const url = URL.canParse(reference, descriptor.href) ? new URL(reference, descriptor) : undefined;
  if (url?.origin !== descriptor.origin) throw outside(href, "server");
  // A token in the query usually covers the whole directory.
  url.search ||= descriptor.search;
  return url;
}

/** Where a file that a descriptor names is, never outside the descriptor's directory or origin. */
export async function sibling(descriptor: Source, href: string): Promise<Source> {
  return typeof descriptor === "string" ? localSibling(descriptor, href) : remoteSibling(descriptor, href);
}
