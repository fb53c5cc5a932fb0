/** What the CLI has said of itself. */
export interface Cli {
  version: string;
}

/** The newest Terraform 1.x that is known to offer deferral only during an apply. */
const NEWEST_CHECKED = 15;

/**
 * Whether a plan is the one that the CLI repeats during an apply. The protocol does not say, but releases of Terraform
 * offer deferral only then. Experimental builds offer it in any plan, and later releases may.
 */
export function isRepeatedPlan({ version }: Cli, offersDeferral: boolean | undefined): boolean {
  const minor = /^1\.(\d+)\.\d+$/.exec(version)?.[1];
  return offersDeferral === true && Number(minor) <= NEWEST_CHECKED;
}
