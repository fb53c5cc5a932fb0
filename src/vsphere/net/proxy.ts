/** Chooses a proxy by the rules of Go programs such as Terraform. undici's own rules lack address ranges. */
import { BlockList, isIP } from "node:net";
import { SettingsError, UnreachableError } from "../errors.ts";

const SCHEMES = ["http", "https", "socks5", "socks5h"];

/** Without the brackets of an IPv6 address. */
export function bareHost({ hostname }: URL): string {
  return hostname.replace(/^\[|]$/g, "");
}

function inRange(host: string, range: string): boolean {
  const [network = "", bits = ""] = range.split("/");
  const version = isIP(network);
  if (version === 0 || version !== isIP(host) || !/^\d+$/.test(bits) || Number(bits) > (version === 4 ? 32 : 128))
    return false;
  const family = version === 4 ? "ipv4" : "ipv6";
  const list = new BlockList();
  list.addSubnet(network, Number(bits), family);
  return list.check(host, family);
}

function exempts(rule: string, host: string, port: string): boolean {
  if (rule === "*") return true;
  if (rule.includes("/")) return inRange(host, rule);
  const [, name = rule, onlyPort = port] = isIP(rule) ? [] : (/^\[?(.*?)]?(?::(\d+))?$/.exec(rule) ?? []);
  if (onlyPort !== port || name === "") return false;
  const domain = name.replace(/^\*\./, ".");
  return domain.startsWith(".") ? host.endsWith(domain) : host === domain || host.endsWith(`.${domain}`);
}

export function proxyFor(url: URL, env: NodeJS.ProcessEnv = process.env): URL | undefined {
  const isSecure = url.protocol === "https:";
  const variable = isSecure ? "HTTPS_PROXY" : "HTTP_PROXY";
  const setting = (env[variable] || env[variable.toLowerCase()])?.trim();
  if (!setting) return undefined;
  const host = bareHost(url);
  const rules = `localhost,127.0.0.0/8,::1,${env.NO_PROXY || env.no_proxy || ""}`.toLowerCase().split(/[,\s]+/);
  if (rules.some((rule) => exempts(rule, host, url.port || (isSecure ? "443" : "80")))) return undefined;
  const proxy = URL.parse(setting.includes("://") ? setting : `http://${setting}`);
  if (!proxy?.hostname)
    throw new SettingsError(`${variable} is not a URL. Give one like http://proxy.example.com:3128.`);
  const scheme = proxy.protocol.slice(0, -1);
  if (!SCHEMES.includes(scheme)) {
    throw new SettingsError(
      `${variable} names a proxy of the kind ${scheme}://. Use one of ${SCHEMES.join("://, ")}://.`,
    );
  }
  return proxy;
}

export function unreachable(url: URL, proxy: URL | undefined, cause: Error): UnreachableError {
  const reason = cause.message.trim() || (cause as NodeJS.ErrnoException).code;
  const message = proxy
    ? `Cannot reach ${url.host} through the proxy ${proxy.host} (${reason}). Check the proxy, or list the host in NO_PROXY.`
    : `Cannot reach ${url.host} (${reason}). Check the address and the network; behind a proxy, set HTTPS_PROXY.`;
  return new UnreachableError(message, { cause });
}
