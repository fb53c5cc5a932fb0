import { execFileSync } from "node:child_process";
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { CertificateError, Client, SettingsError, transfer, UnreachableError } from "../index.ts";
import { serverOrigin } from "../session/settings.ts";
import { proxyFor } from "./proxy.ts";
import { Transport } from "./transport.ts";

const directory = mkdtempSync(join(tmpdir(), "holdfast-net-"));
const file = (name) => join(directory, name);
let pem: string;
let secure: https.Server;
let plain: http.Server;
let proxy: http.Server;
let seen: http.IncomingMessage[];
const portOf = (server) => server.address().port;
const secureUrl = (path = "/") => `https://127.0.0.1:${portOf(secure)}${path}`;
const fetchText = async (url, options) => text((await transfer(url, options)).body);

async function listening(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server;
}

async function answer(request, response) {
  seen.push(request);
  if (request.url === "/silent") return;
  if (request.url === "/zipped") return response.setHeader("content-encoding", "gzip").end(gzipSync("héllo"));
  if (request.url === "/away") return response.writeHead(302, { location: `http://127.0.0.1:${portOf(plain)}/` }).end();
  if (request.url.startsWith("/missing")) return response.writeHead(404).end();
  response.end(`hello${await text(request)}`);
}

beforeAll(async () => {
  const request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key.pem -out ca.pem -addext";
  execFileSync("openssl", [...request.split(" "), "subjectAltName=DNS:vcenter.test,IP:127.0.0.1"], {
    cwd: directory,
    stdio: "ignore",
  });
  pem = readFileSync(file("ca.pem"), "utf8");
  writeFileSync(file("ca.cer"), new X509Certificate(pem).raw);
  secure = await listening(https.createServer({ cert: pem, key: readFileSync(file("key.pem")) }, answer));
  plain = await listening(http.createServer(answer));
  // Whatever host it is asked for, this proxy leads to the server above.
  proxy = await listening(http.createServer(answer));
  proxy.on("connect", (request, socket) => {
    seen.push(request);
    if (request.url.startsWith("barred")) return socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    const upstream = connect(portOf(secure), "127.0.0.1", () => socket.write("HTTP/1.1 200 OK\r\n\r\n"));
    socket
      .on("error", () => upstream.destroy())
      .pipe(upstream)
      .on("error", () => socket.destroy())
      .pipe(socket);
  });
});
afterAll(() => {
  for (const server of [secure, plain, proxy]) server.close().closeAllConnections();
  rmSync(directory, { recursive: true });
  vi.unstubAllEnvs();
});
beforeEach(() => {
  seen = [];
  for (const name of ["NO_PROXY", "no_proxy", "SSL_CERT_FILE"]) vi.stubEnv(name, "");
  for (const name of ["HTTPS_PROXY", "HTTP_PROXY"]) vi.stubEnv(name, `http://me:p%40ss@127.0.0.1:${portOf(proxy)}`);
});

describe("trust", () => {
  test("an unknown authority is refused before anything is sent", async () => {
    await expect(transfer(secureUrl())).rejects.toThrow(/not trusted.*ca_certificate.*allow_unverified_ssl/);
    await expect(transfer(secureUrl(), { thumbprint: "00:11" })).rejects.toThrow(CertificateError);
    expect(seen).toEqual([]);
  });

  test("an authority or a thumbprint is accepted in each form that people have it in", async () => {
    const { fingerprint, fingerprint256 } = new X509Certificate(pem);
    const authorities = [pem, pem.replaceAll("\n", "\r\n    "), file("ca.pem"), file("ca.cer")];
    const thumbprints = [fingerprint, fingerprint256.replaceAll(":", "").toLowerCase()];
    const trusts = [
      ...authorities.map((caCertificate) => ({ caCertificate })),
      ...thumbprints.map((thumbprint) => ({ thumbprint })),
    ];
    for (const trust of [...trusts, { unverified: true }]) expect(await fetchText(secureUrl(), trust)).toBe("hello");
    vi.stubEnv("SSL_CERT_FILE", file("ca.pem"));
    expect(await fetchText(secureUrl())).toBe("hello");
  });

  test("a ca_certificate that holds no certificate is an error", async () => {
    for (const caCertificate of [file("absent.pem"), file("key.pem"), "-----BEGIN nonsense"]) {
      await expect(transfer(secureUrl(), { caCertificate })).rejects.toThrow(/^ca_certificate: /);
    }
  });
});

describe("proxies", () => {
  test("HTTPS is tunnelled with the proxy's login, and the far certificate is still checked", async () => {
    expect(await fetchText("https://vcenter.test/", { caCertificate: pem })).toBe("hello");
    expect([seen[0].url, seen[0].headers["proxy-authorization"]]).toEqual([
      "vcenter.test:443",
      `Basic ${btoa("me:p@ss")}`,
    ]);
    expect(seen[1].headers["proxy-authorization"]).toBeUndefined();
    await expect(transfer("https://vcenter.test/")).rejects.toThrow(CertificateError);
    await expect(transfer("https://other.test/", { caCertificate: pem })).rejects.toThrow("it is for DNS:vcenter.test");
  });

  test("plain HTTP is forwarded", async () => {
    expect(await fetchText("http://files.test/a.ova")).toBe("hello");
    expect(seen[0].url).toBe("http://files.test/a.ova");
  });

  test("a proxy's refusal names the proxy and not its password", async () => {
    await expect(transfer("https://barred.test/")).rejects.toThrow(
      /^Cannot reach barred.test through the proxy 127.0.0.1:\d+ .*403.*NO_PROXY/,
    );
  });

  test.each([
    ["corp.test", "https://vc.corp.test", true],
    [".corp.test", "https://corp.test", false],
    ["a.test, *.CORP.test", "https://vc.corp.test", true],
    ["corp.test", "https://notcorp.test", false],
    ["corp.test:8443", "https://corp.test", false],
    ["192.0.2.0/24", "https://192.0.2.9", true],
    ["192.0.2.0/24,192.0.2.0/99", "https://198.51.100.1", false],
    ["2001:db8::1", "https://[2001:db8::1]", true],
    ["*", "https://any.test", true],
    ["", "https://localhost:8989", true],
  ])("NO_PROXY=%s exempts %s: %s", (NO_PROXY, url, isExempt) => {
    expect(proxyFor(new URL(url), { https_proxy: "proxy.test:3128", NO_PROXY })?.href).toBe(
      isExempt ? undefined : "http://proxy.test:3128/",
    );
  });
});

test("transfers stream uploads, follow redirects without the URL's login, and keep secrets out of errors", async () => {
  const trust = { unverified: true };
  expect(await fetchText(secureUrl("/away").replace("//", "//me:pw@"), trust)).toBe("hello");
  expect(seen.map(({ headers }) => headers.authorization)).toEqual([`Basic ${btoa("me:pw")}`, undefined]);
  expect(await fetchText(secureUrl(), { ...trust, method: "PUT", body: Readable.from([" a", " b"]) })).toBe(
    "hello a b",
  );
  await expect(transfer(secureUrl("/missing?signature=s"), trust)).rejects.toThrow(/\/missing failed with HTTP 404/);
});

test("connections are reused, replies may be compressed, and silence has a limit", async () => {
  const transport = new Transport(secureUrl(), { unverified: true }, 5000);
  onTestFinished(() => transport.destroy());
  for (let count = 0; count < 6; count++) expect((await transport.text("/zipped")).body).toBe("héllo");
  expect(seen[0].headers["accept-encoding"]).toBe("gzip");
  expect(new Set(seen.map(({ socket }) => socket)).size).toBeLessThanOrEqual(2);
  await expect(transport.text("/silent", { timeoutMs: 50 })).rejects.toThrow(/did not answer in time.*api_timeout/);
});

test("a closed port and a server that is not vSphere each get a clear error", async () => {
  const gone = await listening(http.createServer());
  const closedPort = portOf(gone);
  await once(gone.close(), "close");
  const about = (port) => {
    const client = new Client({ server: `127.0.0.1:${port}`, user: "u", password: "p", caCertificate: pem });
    return client.about().finally(() => client.close());
  };
  await expect(about(closedPort)).rejects.toThrow(UnreachableError);
  await expect(about(portOf(secure))).rejects.toThrow(/not as vCenter or ESXi does. Check vsphere_server/);
  expect(seen.map(({ method }) => method)).toEqual(["GET"]);
});

test.each([
  [" VC.test\n", "https://vc.test"],
  ["vc.test:8443", "https://vc.test:8443"],
  ["https://vc.test/ui/app/home?x=1", "https://vc.test"],
  ["vc.test/sdk", "https://vc.test"],
  ["2001:db8::1", "https://[2001:db8::1]"],
  ["[2001:db8::1]:8443", "https://[2001:db8::1]:8443"],
])("the server %j is %s", (server, origin) => expect(serverOrigin(server)).toBe(origin));

test.each(["", "two words", "http://vc.test", "ftp://vc.test"])("the server %j is refused", (server) => {
  expect(() => serverOrigin(server)).toThrow(SettingsError);
});
