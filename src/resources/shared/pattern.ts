import { messageOf } from "../../vsphere/errors.ts";

/** Takes flags at the start, as in `(?i)web`, like Terraform's own regular expressions. */
export function compilePattern(text: string): RegExp {
  const [prefix = "", flags] = /^\(\?([ims]+)\)/.exec(text) ?? [];
  return new RegExp(text.slice(prefix.length), flags);
}

export function checkPattern(text: string): string | undefined {
  try {
    compilePattern(text);
    return undefined;
  } catch (error) {
    return `must be a regular expression: ${messageOf(error)}`;
  }
}
