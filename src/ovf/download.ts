import type { Download } from "./bytes.ts";
import { percentDecoded } from "./references.ts";

const MAX_REDIRECTS = 10;

/** Downloads over HTTP(S), honouring the proxy variables. It knows no credentials but those in the URL itself. */
export function httpDownload({ allowUnverifiedTls }: { allowUnverifiedTls: boolean }): Download {
  return async (url, signal) => {
    // Loaded on demand: most runs download nothing.
    const { EnvHttpProxyAgent, interceptors, request } = await import("undici");
    const tls = { rejectUnauthorized: !allowUnverifiedTls };
    const agent = new EnvHttpProxyAgent({ connect: tls, requestTls: tls, headersTimeout: 0, bodyTimeout: 0 });
    signal.addEventListener("abort", () => void agent.destroy(), { once: true });
    const login = Buffer.from(`${percentDecoded(url.username)}:${percentDecoded(url.password)}`).toString("base64");
    const { statusCode, headers, body } = await request(url.origin + url.pathname + url.search, {
      // The interceptor drops the authorization header when a redirect leaves the origin.
      dispatcher: agent.compose(interceptors.redirect({ maxRedirections: MAX_REDIRECTS })),
      headers: { "user-agent": "holdfast", ...(url.username ? { authorization: `Basic ${login}` } : {}) },
      signal,
    });
    // An abort while nobody reads must not crash the process; a reader still gets the error.
    body.on("error", () => {});
    const length = headers["content-length"];
    return { status: statusCode, size: length === undefined ? undefined : Number(length), body };
  };
}
