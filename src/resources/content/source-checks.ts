/** Rules on arguments that say where content is. They never repeat the value, since a URL may hold a secret. */
export function isWebAddress(text: string): string | undefined {
  return text === "" || /^https?:$/.test(URL.parse(text)?.protocol ?? "") ? undefined : "must be an http(s) URL";
}

export function isPathOrWebAddress(text: string): string | undefined {
  return /^[a-z][a-z0-9+.-]*:\/\//i.test(text) && isWebAddress(text) ? "must be a path or an http(s) URL" : undefined;
}
