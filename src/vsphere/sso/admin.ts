/** The login to vCenter's Single Sign-On administration service, and calls under it. */

import { posix } from "node:path";
import { escapeXml } from "../../xml/text.ts";
import type { XmlElement } from "../../xml/tree.ts";
import { childNamed, childrenNamed } from "../../xml/tree.ts";
import { SettingsError, UnsupportedError } from "../errors.ts";
import { Login } from "../session/login.ts";
import type { Session } from "../session/session.ts";
import { type Elements, exchange, SsoError, toXml } from "./exchange.ts";
import { tokenHeader } from "./token.ts";

export type SsoService = "sessionManager" | "principalDiscoveryService" | "principalManagementService";
type Target = Pick<XmlElement, "attributes" | "text">;

const SERVICE_INSTANCE: Target = { attributes: { type: "SsoAdminServiceInstance" }, text: "SsoAdminServiceInstance" };

export class SsoAdmin {
  /** The system domain, such as vsphere.local, which alone has local users and groups. */
  readonly domain: string;
  readonly login: Login;
  readonly #session: Session;
  readonly #path: string;
  #content: XmlElement | undefined;

  static async open(session: Session): Promise<SsoAdmin> {
    const { setting, about } = session.content;
    if (!session.isVCenter || !setting) throw new UnsupportedError("Single Sign-On", "vCenter", about.fullName);
    // Only the path is taken, because the password goes to the configured server alone.
    const pathOf = async (service: string): Promise<string> => {
      const [option] = await session.call("QueryOptions", setting, { name: `config.vpxd.sso.${service}.uri` });
      return new URL(String(option?.value)).pathname;
    };
    return new SsoAdmin(session, ...(await Promise.all([pathOf("admin"), pathOf("sts")])));
  }

  private constructor(session: Session, path: string, tokenPath: string) {
    this.#session = session;
    this.#path = path;
    this.domain = posix.basename(path);
    const method = {
      logIn: () => this.#logIn(tokenPath),
      logOut: (cookie: string) => this.#send("Logout", this.#target("sessionManager"), {}, { cookie }),
      isExpiry: (error: unknown) => error instanceof SsoError && error.kind.includes("NotAuthenticated"),
    };
    this.login = new Login(method, { ...session.link.settings, persistSession: false }, "vim");
  }

  /** Gives the reply's `returnval` elements. */
  call(service: SsoService, method: string, args: Elements): Promise<XmlElement[]> {
    return this.login.use(async (cookie) => (await this.#send(method, this.#target(service), args, { cookie })).values);
  }

  async #logIn(tokenPath: string): Promise<string> {
    const { link } = this.#session;
    const greeting = await this.#send("SsoAdminServiceInstance", SERVICE_INSTANCE, {}, {});
    this.#content = greeting.values[0];
    const credentials = { header: await tokenHeader(link, tokenPath), cookie: greeting.cookie };
    const cookie =
      (await this.#send("Login", this.#target("sessionManager"), {}, credentials)).cookie || greeting.cookie;
    if (cookie) return cookie;
    throw new SettingsError(`${link.host} accepted the login but set no session cookie. A proxy may be removing it.`);
  }

  #target(service: SsoService): Target {
    const target = childNamed(this.#content, service);
    if (!target) throw new Error(`This server's Single Sign-On has no ${service}.`);
    return target;
  }

  async #send(
    method: string,
    { attributes: { type = "" }, text }: Target,
    args: Elements,
    credentials: { cookie?: string; header?: string },
  ): Promise<{ values: XmlElement[]; cookie: string }> {
    const target = `<_this type="${escapeXml(type, method)}">${escapeXml(text, method)}</_this>`;
    const { element, headers } = await exchange(this.#session.link, {
      ...credentials,
      operation: method,
      path: this.#path,
      action: "urn:sso/version2",
      body: `<${method} xmlns="urn:sso">${target}${toXml(args)}</${method}>`,
      repeatable: /^(Find|Update|SsoAdmin)/.test(method),
    });
    const cookies = [headers["set-cookie"] ?? []].flat().map((cookie) => cookie.split(";")[0]);
    return { values: childrenNamed(element, "returnval"), cookie: cookies.join("; ") };
  }
}
