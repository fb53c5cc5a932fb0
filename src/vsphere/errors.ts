/** What can go wrong on the way to a server. Its own refusals are `Fault` and `RestError`. */

/** The server is too old, or of the wrong kind, for something that was asked of it. */
export class UnsupportedError extends Error {
  override readonly name = "UnsupportedError";
  readonly feature: string;
  readonly needs: string;

  constructor(feature: string, needs: string, server: string) {
    super(`${feature} needs ${needs}, and this server is ${server}.`);
    this.feature = feature;
    this.needs = needs;
  }
}

/** A change was sent and no answer came. Look at the server before sending it again. */
export class OutcomeUnknownError extends Error {
  override readonly name = "OutcomeUnknownError";

  constructor(operation: string, cause: unknown) {
    super(`It is not known whether ${operation} took effect. ${messageOf(cause)}`, { cause });
  }
}

/** No connection was made, so nothing was sent. */
export class UnreachableError extends Error {
  override readonly name = "UnreachableError";
}

/** The server's certificate is not trusted, so nothing was sent. */
export class CertificateError extends Error {
  override readonly name = "CertificateError";
}

/** A request may have arrived, but no usable answer came back. */
export class NoAnswerError extends Error {
  override readonly name = "NoAnswerError";
  readonly timedOut: boolean;

  constructor(message: string, options: { cause?: unknown; timedOut?: boolean } = {}) {
    super(message, options);
    this.timedOut = options.timedOut ?? false;
  }
}

export class LoginError extends Error {
  override readonly name = "LoginError";
}

export class SettingsError extends Error {
  override readonly name = "SettingsError";
}

export class HttpError extends Error {
  override readonly name: string = "HttpError";
  readonly status: number;

  constructor(message: string, status: number) {
    super(message);
    this.status = status;
  }

  /** Whether vSphere itself said that the object does not exist. A status does not: any proxy can answer 404. */
  get isNotFound(): boolean {
    return false;
  }

  get isForbidden(): boolean {
    return this.status === 403;
  }
}

/** The server turned a request away, unperformed, because it gets too many. */
export class ThrottledError extends HttpError {
  override readonly name = "ThrottledError";

  constructor(message: string) {
    super(message, 429);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Whether an error comes from the connection or the login, and so says nothing about what was asked. */
export function isConnectionTrouble(error: unknown): boolean {
  const kinds = [UnreachableError, CertificateError, NoAnswerError, ThrottledError, LoginError, SettingsError];
  return kinds.some((kind) => error instanceof kind);
}
