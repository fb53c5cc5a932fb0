/** Splits `DOMAIN\name` or `name@domain`. The server ignores case, and answers in the first form. */
function parse(principal: string): { domain: string; name: string } {
  const text = principal.normalize().toLowerCase();
  const { domain = "", name = text } =
    (/^(?<domain>[^\\]*)\\(?<name>.*)$/.exec(text) ?? /^(?<name>.*)@(?<domain>[^@]*)$/.exec(text))?.groups ?? {};
  return { domain, name };
}

/** A domain's alias is by default the first label of its name: CORP for corp.example.com. */
function isAliasOf(alias: string, domain: string): boolean {
  return alias === domain.split(".")[0];
}

export function samePrincipal(first: string, second: string): boolean {
  const [a, b] = [parse(first), parse(second)];
  return a.name === b.name && (a.domain === b.domain || isAliasOf(a.domain, b.domain) || isAliasOf(b.domain, a.domain));
}
