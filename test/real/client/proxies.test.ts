// Every kind of connection, through each kind of proxy. Loopback is never proxied, so the servers go by other names.
import { execFileSync } from "node:child_process";
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { inspect } from "node:util";
import { afterAll, afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { CertificateError, Client, transfer } from "../../../src/vsphere/index.ts";
import { retryAfterMs } from "../../../src/vsphere/net/throttle.ts";
import { listPolicies } from "../../../src/vsphere/policies.ts";
import { fullConfig } from "../../support/core-checks.ts";
import { startProvider } from "../../support/driver.ts";
import { scratchDirectory } from "../../support/processes.ts";
import { startSandbox } from "../../support/sandbox.ts";

const directory = scratchDirectory();
const REQUEST = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key.pem -out ca.pem -addext";
const NAMES = "subjectAltName=DNS:files.test,IP:192.0.2.1,IP:2001:db8::1,IP:127.0.0.1";
execFileSync("openssl", [...REQUEST.split(" "), NAMES], { cwd: directory, stdio: "ignore" });
const [cert, key] = ["ca.pem", "key.pem"].map((name) => readFileSync(join(directory, name), "utf8"));

let [received, tunnels, logins] = [[], [], []];
const sockets = [];
const servers = [];
async function listening(server) {
  servers.push(server.on("connection", (socket) => sockets.push(socket.on("error", () => {}))));
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

async function answer(request, response) {
  received.push(request.url);
  if (request.url === "/later") return response.writeHead(429, { "retry-after": "3600" }).end();
  if (request.url === "/soon" && received.length === 1) return response.writeHead(429, { "retry-after": "0" }).end();
  response.end(`hello${await text(request)}`);
}

const sandbox = await startSandbox();
const ports = { 80: await listening(http.createServer(answer)) };
ports[443] = await listening(https.createServer({ cert, key }, answer));
ports[8443] = Number(sandbox.server.split(":")[1]);

/** Whatever host is asked for, the port alone chooses among the servers above. */
function splice(near, host, port, greeting) {
  tunnels.push(`${host}:${port}`);
  const far = connect(ports[port], "127.0.0.1", () => near.write(greeting));
  near.pipe(far).pipe(near);
  near.on("close", () => far.destroy());
  far.on("error", () => near.destroy());
}

/** RFC 1928 and 1929. */
async function speakSocks(socket) {
  const next = async () => (await once(socket, "data"))[0];
  const offersLogin = (await next()).subarray(2).includes(2);
  socket.write(Buffer.from([5, offersLogin ? 2 : 0]));
  if (offersLogin) {
    const it = await next();
    logins.push(`${it.subarray(2, 2 + it[1])}:${it.subarray(3 + it[1])}`);
    if (logins.at(-1) !== "me:p@ss") return socket.end(Buffer.from([1, 1]));
    socket.write(Buffer.from([1, 0]));
  }
  const it = await next();
  const host = it[3] === 3 ? it.subarray(5, -2) : it.subarray(4, -2).toString("hex");
  splice(socket, host, it.readUInt16BE(it.length - 2), Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
}

function speakConnect({ url, headers }, socket) {
  logins.push(atob(headers["proxy-authorization"].slice("Basic ".length)));
  splice(socket, ...url.split(/:(?=\d+$)/), "HTTP/1.1 200 OK\r\n\r\n");
}

const socks = `127.0.0.1:${await listening(createServer((socket) => speakSocks(socket).catch(() => {})))}`;
const plainProxy = `127.0.0.1:${await listening(http.createServer(answer).on("connect", speakConnect))}`;
const secureProxy = `localhost:${await listening(https.createServer({ cert, key }).on("connect", speakConnect))}`;

function useProxy(url) {
  for (const name of ["NO_PROXY", "no_proxy", "SSL_CERT_FILE"]) vi.stubEnv(name, "");
  for (const name of ["HTTPS_PROXY", "HTTP_PROXY"]) vi.stubEnv(name, url);
}
function client(server, trust) {
  const vc = new Client({ server, user: sandbox.user, password: sandbox.password, ...trust });
  onTestFinished(() => vc.close());
  return vc;
}
const fetchText = async (url, options) => text((await transfer(url, options)).body);

beforeEach(() => {
  [received, tunnels, logins] = [[], [], []];
  return sandbox.resetRequests();
});
afterEach(() => vi.unstubAllEnvs());
afterAll(() => {
  for (const server of servers) server.close();
  for (const socket of sockets) socket.destroy();
  return sandbox.stop();
});

describe.each([
  ["socks5", `socks5://${socks}`],
  ["socks5h", `socks5h://${socks}`],
  ["socks5 with a login", `socks5://me:p%40ss@${socks}`],
  ["socks5h with a login", `socks5h://me:p%40ss@${socks}`],
  ["http", `http://me:p%40ss@${plainProxy}`],
  ["https", `https://me:p%40ss@${secureProxy.replace("localhost", "127.0.0.1")}`],
])("through %s", (_, proxy) => {
  const trust = { caCertificate: cert };
  beforeEach(() => useProxy(proxy));

  test("SOAP, REST, storage policies and datastore files work, and the proxy resolves the name", async () => {
    const vc = client("vcenter.test:8443", { ...trust, allowUnverifiedSsl: true });
    await vc.rest.get("/rest/com/vmware/cis/tagging/category");
    expect(await listPolicies(vc)).not.toEqual([]);
    const path = "/folder/a.txt?dcPath=DC0&dsName=LocalDS_0";
    (await vc.http(path, { method: "PUT", body: proxy })).body.resume();
    expect(await text((await vc.http(path)).body)).toBe(proxy);
    expect(new Set(tunnels)).toEqual(new Set(["vcenter.test:8443"]));
    expect([...new Set(logins)]).toEqual(proxy.includes("@") ? ["me:p@ss"] : []);
  });

  test("downloads and uploads work, by name and by address, with an authority or a thumbprint", async () => {
    for (const host of ["https://files.test", "https://192.0.2.1", "http://files.test"]) {
      expect(await fetchText(host, trust)).toBe("hello");
    }
    const thumbprint = new X509Certificate(cert).fingerprint;
    for (const host of ["esx.test", "[2001:db8::1]"]) {
      expect(await fetchText(`https://${host}/nfc`, { ...trust, thumbprint, method: "PUT", body: "!" })).toBe("hello!");
    }
  });

  test("nothing reaches a server of an unknown authority, or one with a certificate for another name", async () => {
    await expect(client("vcenter.test:8443", trust).about()).rejects.toThrow(CertificateError);
    // The certificate is good for the proxy's address, which must not count.
    for (const server of ["vcenter.test", "192.0.2.2"]) {
      await expect(client(server, trust).about()).rejects.toThrow("it is for DNS:files.test");
      await expect(transfer(`https://me:pw@${server}/a.ova`, trust)).rejects.toThrow(CertificateError);
    }
    expect([tunnels.length, received, await sandbox.requests()]).toEqual([5, [], []]);
  });
});

test("thumbprints are looked up through SOCKS, with the same check", async () => {
  useProxy(`socks5h://me:p%40ss@${socks}`);
  const { fingerprint } = new X509Certificate(cert);
  const vc = client("vcenter.test", { caCertificate: cert });
  expect(await vc.trustedThumbprint(new URL("https://files.test/lib.json"))).toBe(fingerprint);
  await expect(vc.trustedThumbprint(new URL("https://192.0.2.2"))).rejects.toThrow(CertificateError);

  const [provider, type] = [await startProvider(sandbox), "vsphere_host_thumbprint"];
  const read = (config) => provider.readDataSource(type, fullConfig(provider.dataSources.get(type).fields, config));
  expect((await read({ address: "esx.test", insecure: true })).state.id).toBe(fingerprint);
  expect((await read({ address: "files.test" })).diagnostics[0].detail).toContain("is not trusted");
  expect(tunnels).toEqual(["files.test:443", "c0000202:443", "esx.test:443", "files.test:443"]);
});

test("a proxy that is refused or refuses is named, and its password is not", async () => {
  for (const [proxy, complaint] of [
    [`socks5://me:hush@${socks}`, /through the proxy 127.0.0.1:\d+ .*Authentication failed/],
    [`https://me:hush@${secureProxy}`, /through the proxy localhost.*certificate/],
    [`socks4://me:hush@${socks}`, /HTTPS_PROXY names a proxy of the kind socks4:.*socks5h/],
    [`socks://me:hush@${socks}`, /of the kind socks:/],
  ]) {
    useProxy(proxy);
    const error = await transfer("https://files.test", { unverified: true }).catch((it) => it);
    expect(error.message).toMatch(complaint);
    expect(inspect(error, { depth: 9 })).not.toContain("hush");
  }
  expect(tunnels).toEqual([]);
});

test("a download heeds Retry-After, and gives up at once on a pause that is too long", async () => {
  const origin = `http://127.0.0.1:${ports[80]}`;
  expect(await fetchText(`${origin}/soon`)).toBe("hello");
  await expect(transfer(`${origin}/later`)).rejects.toThrow("asks for a pause of 3600 s");
  expect(received).toEqual(["/soon", "/soon", "/later"]);
  const headers = ["2", "Thu, 01 Jan 1970 00:00:09 GMT", "soon", undefined];
  expect(headers.map((header) => retryAfterMs(header, 4000))).toEqual([2000, 5000, 0, 0]);
});
