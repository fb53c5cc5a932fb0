/** Chooses a proxy by the rules of Go programs such as Terraform. undici's own rules lack address ranges. */
import { BlockList, isIP } from "node:net";
import { SettingsError } from "../errors.ts";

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
  const host = url.hostname.replace(/^\[|]$/g, "");
  const rules = `localhost,127.0.0.0/8,::1,${env.NO_PROXY || env.no_proxy || ""}`.toLowerCase().split(/[,\s]+/);
  if (rules.some((rule) => exempts(rule, host, url.port || (isSecure ? "443" : "80")))) return undefined;
  const proxy = URL.parse(setting.includes("://") ? setting : `http://${setting}`);
  if (!proxy) throw new SettingsError(`${variable} is not a URL. Give one like http://proxy.example.com:3128.`);
  return proxy;
}
