import { once } from "node:events";
import { connect, createServer } from "node:net";

/** Passes connections on to a sandbox until `cut()`, after which nothing gets through in either direction. */
export async function startRelay(sandbox) {
  const { hostname, port } = new URL(`https://${sandbox.server}`);
  const sockets = [];
  let isCut = false;
  const relay = createServer({ noDelay: true }, (near) => {
    if (isCut) return near.destroy();
    const far = connect({ host: hostname, port: Number(port), noDelay: true });
    near.pipe(far).pipe(near);
    near.on("error", () => far.destroy());
    far.on("error", () => near.destroy());
    sockets.push(near, far);
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  const cut = () => {
    isCut = true;
    for (const socket of sockets) socket.destroy();
  };
  return {
    server: `127.0.0.1:${relay.address().port}`,
    cut,
    close() {
      cut();
      relay.close();
    },
  };
}
