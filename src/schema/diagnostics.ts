/** Where in a resource something is: attribute names, list indexes and map keys. */
export type Path = readonly (string | number | { key: string })[];

export interface Diagnostic {
  severity: "error" | "warning";
  summary: string;
  detail: string;
  path?: Path | undefined;
}

/** Collects the diagnostics of one call. */
export class Report {
  readonly diagnostics: Diagnostic[] = [];
  readonly #secrets: string[] = [];

  /** Keeps a text out of all later diagnostics. */
  hide(secret: string): void {
    // Hiding every "1" would make a message unreadable, so a short value is hidden only where it is quoted.
    const quoted = JSON.stringify(secret);
    if (secret) this.#secrets.push(...(secret.length < 5 ? [quoted, `'${secret}'`] : [quoted.slice(1, -1), secret]));
    this.#secrets.sort((a, b) => b.length - a.length);
  }

  censor(text: string): string {
    return this.#secrets.reduce((rest, secret) => rest.replaceAll(secret, "(write-only)"), text);
  }

  error(summary: string, detail: string, path?: Path): void {
    this.diagnostics.push({ severity: "error", summary, detail: this.censor(detail), path });
  }

  /** The CLIs fold warnings that share a summary, so name the object in it. */
  warn(summary: string, detail: string, path?: Path): void {
    this.diagnostics.push({ severity: "warning", summary, detail: this.censor(detail), path });
  }

  get failed(): boolean {
    return this.diagnostics.some((diagnostic) => diagnostic.severity === "error");
  }
}

/** A failure that one argument caused. The CLI points at that argument's line. */
export class ArgumentError extends Error {
  readonly path: Path;

  constructor(path: Path | string, message: string, options?: ErrorOptions) {
    const steps = typeof path === "string" ? [path] : path;
    super(`${formatPath(steps)}: ${message}`, options);
    this.path = steps;
  }
}

/** Writes a path the way a configuration would: `disk[1].size`. */
export function formatPath(path: Path): string {
  const steps = path.map((step) => {
    if (typeof step === "string") return `.${step}`;
    return `[${typeof step === "number" ? step : JSON.stringify(step.key)}]`;
  });
  return steps.join("").slice(1);
}

export function quoteAll(names: Iterable<string | number>): string {
  return [...names].map((name) => JSON.stringify(name)).join(", ");
}

/** Awaits a lookup, and attributes its failure to the argument whose value was looked up. */
export async function blaming<T>(path: Path | string, lookup: Promise<T>): Promise<T> {
  try {
    return await lookup;
  } catch (error) {
    if (error instanceof ArgumentError || !(error instanceof Error)) throw error;
    throw new ArgumentError(path, error.message, { cause: error });
  }
}
