import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:https";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { createIdentity } from "../../plugin/certificate.ts";
import { Client } from "../../vsphere/index.ts";
import { httpDownload } from "./download.ts";

test("a download has the provider's trust, and none of its credentials", async () => {
  const { privateKey, certificate } = createIdentity();
  const pem = new X509Certificate(certificate).toString();
  const web = createServer({ key: privateKey, cert: pem }, (request, response) =>
    response.end(Object.keys(request.headers).sort().join()),
  );
  await once(web.listen(0, "localhost"), "listening");
  onTestFinished(() => web.close().closeAllConnections());
  const server = `localhost:${web.address().port}`;
  async function fetchWith(settings, allowUnverifiedTls) {
    const vc = new Client({ server, user: "user", password: "secret", ...settings });
    const download = httpDownload({ vc, allowUnverifiedTls });
    return text((await download(new URL(`https://${server}/a.ova`), new AbortController().signal)).body);
  }

  expect(await fetchWith({ caCertificate: pem }, false)).toBe("connection,host,user-agent");
  expect(await fetchWith({ allowUnverifiedSsl: true })).toBe("connection,host,user-agent");
  await expect(fetchWith({})).rejects.toThrow("not trusted");
  await expect(fetchWith({ allowUnverifiedSsl: true }, false)).rejects.toThrow("not trusted");
});
